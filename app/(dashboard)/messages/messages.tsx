"use client";

import type { ReactNode } from "react";
import { useApi } from "@/components/data/hooks";
import { ExportButton } from "@/components/export-button";
import { formatCount, plural } from "@/components/format";
import { COLUMNS } from "@/components/messages/columns";
import { MessageList } from "@/components/messages/message-list";
import { Empty, Page } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Tabs } from "@/components/ui/tabs";
import { entriesOf, STATES } from "@/components/words";
import type { ListedMessage } from "@/lib/ledger/messages/views";
import type { MessageState } from "@/lib/policy/vocabulary";
import type { Counts } from "@/lib/reports/counts";
import { Filters, useFilter } from "./filters";

const { recipient, state: standing, mail, reference, provider, attempts, created } = COLUMNS;

// A phone has no room for the state beside the buttons.
const recipientAndState: Column<ListedMessage> = {
  ...recipient,
  cell: (message) => (
    <>
      {recipient.cell(message)}
      <div className="mt-0.5 sm:hidden">{standing.cell(message)}</div>
    </>
  ),
};

/** The addresses in one state, or in all. */
function tally({ addressesByState, atLeast }: Counts, state: MessageState | null): { count: number; more: boolean } {
  const each = state ? [addressesByState[state]] : Object.values(addressesByState);
  const more = state ? atLeast.includes(state) : atLeast.length > 0;
  return { count: each.reduce((sum, count) => sum + count, 0), more };
}

function inWords(counts: Counts): string {
  const { count, more } = tally(counts, null);
  return (more ? "At least " : "") + plural(count, "email");
}

export function Messages(): ReactNode {
  const [filter, setFilter] = useFilter();
  const { state = null, ...others } = filter;
  const counts = useApi<Counts>("/message-counts", others).data;
  // Not read from the tabs' counts: a link may name several states.
  const listed = useApi<Counts>("/message-counts", filter).data;
  const tabOf = (value: MessageState | null, label: string) => {
    const found = counts && tally(counts, value);
    return { value, label, count: found && formatCount(found.count) + (found.more ? "+" : "") };
  };

  return (
    <Page
      title="Messages"
      description="One row for each email, however many attempts it took. A cc or a bcc has its own."
      actions={<ExportButton path="/messages/export" filter={filter} />}
    >
      <div className="grid grid-cols-1 gap-3">
        <Tabs
          label="States, with their counts of emails"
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
