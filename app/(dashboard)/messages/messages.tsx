"use client";

import type { ReactNode } from "react";
import { useApi } from "@/components/data/hooks";
import { formatCount, plural } from "@/components/format";
import { COLUMNS } from "@/components/messages/columns";
import { MessageList } from "@/components/messages/message-list";
import { Empty, Page } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Tabs } from "@/components/ui/tabs";
import { entriesOf, STATES } from "@/components/words";
import type { MessageView } from "@/lib/ledger/views";
import type { MessageState } from "@/lib/policy/vocabulary";
import type { Counts } from "@/lib/reports/counts";
import { Filters, useFilter } from "./filters";

const { recipient, state: standing, mail, reference, provider, attempts, created } = COLUMNS;

// A phone has no room for the state beside the buttons.
const recipientAndState: Column<MessageView> = {
  ...recipient,
  cell: (message) => (
    <>
      {recipient.cell(message)}
      <div className="mt-0.5 sm:hidden">{standing.cell(message)}</div>
    </>
  ),
};

/** The messages in one state, or in all. */
function tally({ total, byState, addressesByState, limit }: Counts, state: MessageState | null) {
  const addresses = state ? [addressesByState[state]] : Object.values(addressesByState);
  const count = state ? byState[state] : total;
  const more = addresses.includes(limit);
  return {
    count: more ? Math.min(count, limit) : count,
    addresses: addresses.reduce((sum, each) => sum + each, 0),
    more,
  };
}

/** A number that leads here counts addresses, and mail with copies is one row. */
function inWords(counts: Counts): string {
  const { count, addresses, more } = tally(counts, null);
  if (more) return `At least ${plural(count, "message")}`;
  return plural(count, "message") + (addresses > count ? `, to ${formatCount(addresses)} addresses that match` : "");
}

export function Messages(): ReactNode {
  const [filter, setFilter] = useFilter();
  const { state = null, ...others } = filter;
  const counts = useApi<Counts>("/message-counts", others).data;
  // Not read from the tabs' counts: a link may name several states, and beside a state `ids` names copies too.
  const listed = useApi<Counts>("/message-counts", filter).data;
  const tabOf = (value: MessageState | null, label: string) => {
    const found = counts && tally(counts, value);
    return { value, label, count: found && formatCount(found.count) + (found.more ? "+" : "") };
  };

  return (
    <Page title="Messages" description="One row for each logical message, however many attempts it took.">
      <div className="grid grid-cols-1 gap-3">
        <Tabs
          label="States, with their counts of messages"
          value={state}
          onChange={(value) => setFilter({ state: value })}
          tabs={[tabOf(null, "All"), ...entriesOf(STATES).map(([value, { label }]) => tabOf(value, label))]}
        />
        <Filters filter={filter} onChange={setFilter} />
      </div>
      <MessageList
        filter={filter}
        total={listed && inWords(listed)}
        columns={[recipientAndState, { ...standing, from: "sm" }, mail, reference, provider, attempts, created]}
        empty={
          Object.keys(filter).length > 0 ? (
            <Empty title="No message matches">Remove a filter to see more.</Empty>
          ) : (
            <Empty title="No messages yet">
              They show here as soon as your app posts one to <code>/api/v1/messages</code>.
            </Empty>
          )
        }
      />
    </Page>
  );
}
