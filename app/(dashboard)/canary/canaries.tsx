"use client";

import { Bird, Eye } from "lucide-react";
import type { ReactNode } from "react";
import { refreshOf } from "@/components/charts/time-chart";
import { useWindow } from "@/components/charts/window";
import { withParams } from "@/components/data/api";
import { useApi, useList } from "@/components/data/hooks";
import { ListTable, Loaded } from "@/components/data/loaded";
import { formatCount, formatMoment, formatShare, formatSpan, plural } from "@/components/format";
import { RowLink, TextLink } from "@/components/ui/links";
import { Card, Empty, Page } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { Ago } from "@/components/ui/time";
import { SUPPRESSIONS } from "@/components/words";
import type { Arm, CanaryView, ObservedView } from "@/lib/reports/canaries";

interface Measure {
  name: string;
  /** The figure to compare, and the counts behind it. */
  read(arm: Arm): [figure: string, basis?: string];
}

const share = (part: number, whole: number, unit: string): [string, string] => [
  whole === 0 ? "–" : formatShare(part / whole),
  `${formatCount(part)} of ${plural(whole, unit)}`,
];

const MEASURES: Measure[] = [
  { name: "Messages", read: ({ messages, attempts }) => [formatCount(messages), `in ${plural(attempts, "attempt")}`] },
  { name: "Not sent yet", read: ({ waiting, messages }) => share(waiting, messages, "message") },
  {
    name: "Delivered, of the mail that left",
    read: ({ delivered, waiting, messages }) => share(delivered, messages - waiting, "message"),
  },
  {
    name: "Mean time to deliver",
    read: ({ delivered, deliveryMs }) => [
      delivered === 0 ? "–" : formatSpan(deliveryMs / delivered),
      "from acceptance",
    ],
  },
  { name: "429s", read: ({ throttled, attempts }) => share(throttled, attempts, "attempt") },
  {
    name: "Mean retry delay",
    read: ({ delays, delayMs }) => [
      delays === 0 ? "–" : formatSpan(delayMs / delays),
      `after ${plural(delays, "attempt")}`,
    ],
  },
  { name: "Undeliverable or in review", read: ({ terminal, messages }) => share(terminal, messages, "message") },
  { name: "Led to a suppression", read: ({ suppressions, messages }) => share(suppressions, messages, "message") },
  { name: "Would have, if enforced", read: ({ observed, messages }) => share(observed, messages, "message") },
];

function armColumn(header: string, arm: Arm): Column<Measure> {
  return {
    header,
    cell: ({ read }) => {
      const [figure, basis] = read(arm);
      return (
        <>
          <span className="inline-block min-w-14 font-semibold tabular-nums">{figure}</span>{" "}
          <span className="text-muted text-xs max-sm:block">{basis}</span>
        </>
      );
    },
  };
}

function Comparison({ view }: { view: CanaryView }): ReactNode {
  const { stream, percent, templates, provider, since, restTemplates, canary, rest } = view;
  return (
    <Card
      flush
      title={`Stream ${stream}`}
      description={`${percent}% of ${templates?.join(", ") ?? "its mail"} ${provider ? `goes through ${provider}` : "follows the canary's retry policy"}. Both columns count from ${formatMoment(since, "short")}.`}
      actions={<TextLink href={withParams("/messages", { stream, canary: true, since })}>Canary messages</TextLink>}
    >
      <Table
        label={`The canary of ${stream} beside the rest`}
        rows={MEASURES}
        rowId={({ name }) => name}
        columns={[
          { header: "Measure", cell: ({ name }) => name },
          armColumn("Canary", canary),
          armColumn(templates && !restTemplates ? "Other templates" : "The rest", rest),
        ]}
      />
    </Card>
  );
}

const OBSERVED_COLUMNS: Column<ObservedView>[] = [
  {
    header: "Address",
    cell: ({ addressMasked, messageId }) =>
      messageId ? (
        <RowLink href={`/messages/${messageId}`}>{addressMasked ?? "Erased"}</RowLink>
      ) : (
        (addressMasked ?? "Erased")
      ),
  },
  { header: "Reason", cell: ({ reason }) => <span className="whitespace-nowrap">{SUPPRESSIONS[reason]}</span> },
  { header: "Stream", from: "sm", cell: ({ stream }) => <span className="text-muted">{stream}</span> },
  {
    header: "Diagnostic",
    from: "lg",
    cell: ({ diagnostic }) => <code className="wrap-anywhere line-clamp-1 text-muted">{diagnostic}</code>,
  },
  {
    header: "When",
    kind: "number",
    from: "sm",
    cell: ({ createdAt }) => (
      <span className="text-muted">
        <Ago time={createdAt} />
      </span>
    ),
  },
];

const NO_CANARY = (
  <Card flush>
    <Empty icon={Bird} title="No stream has a canary">
      Give one a <code>canary</code> in the settings to try another provider or retry policy on a share of its mail.
    </Empty>
  </Card>
);

export function Canaries(): ReactNode {
  const [window, windowPicker] = useWindow("24h");
  const refresh = { every: refreshOf(window) };
  const canaries = useApi<{ items: CanaryView[] }>("/canaries", { window }, refresh);
  const observed = useList<ObservedView>("/observed-suppressions", { window }, refresh);
  return (
    <Page
      title="Canary"
      description="Proof before rollout: a change on a share of the mail, beside the rest."
      actions={windowPicker}
    >
      <Loaded query={canaries}>
        {({ items }) =>
          items.length === 0 ? NO_CANARY : items.map((view) => <Comparison key={view.stream} view={view} />)
        }
      </Loaded>
      <Card
        flush
        title="Would have been suppressed"
        description="Recorded by streams that only observe. These addresses still get mail."
      >
        <ListTable
          label="Observed suppressions"
          list={observed}
          columns={OBSERVED_COLUMNS}
          empty={
            <Empty icon={Eye} title="None in this window">
              Set <code>suppression: observe</code> on a stream to see what it would suppress before it does.
            </Empty>
          }
        />
      </Card>
    </Page>
  );
}
