"use client";

import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { refreshOf } from "@/components/charts/time-chart";
import { useWindow } from "@/components/charts/window";
import { useApi, useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { plural } from "@/components/format";
import { MessageLink } from "@/components/messages/columns";
import { StateBadge } from "@/components/messages/state-badge";
import { Badge } from "@/components/ui/badge";
import { TextLink } from "@/components/ui/links";
import { Card, Empty, Page } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Tabs } from "@/components/ui/tabs";
import { Ago } from "@/components/ui/time";
import { Verdict } from "@/components/ui/verdict";
import { entriesOf } from "@/components/words";
import type { DuplicateKind, DuplicateView } from "@/lib/reports/duplicates";
import type { Signals } from "@/lib/reports/signals";
import { DUPLICATES } from "./kinds";

const KINDS = entriesOf(DUPLICATES).map(([kind]) => kind);

const STATE: Column<DuplicateView> = { header: "State", cell: ({ message }) => <StateBadge state={message.state} /> };

const TELLING_COLUMN: Record<DuplicateKind, Column<DuplicateView>> = {
  conflicts: {
    header: "Fields that differ",
    cell: ({ fields }) => (
      <span className="flex flex-wrap gap-1">
        {fields.map((field) => (
          <Badge key={field} tone="bad">
            {field}
          </Badge>
        ))}
      </span>
    ),
  },
  suspected: {
    header: "First sent under",
    cell: ({ original }) =>
      original && (
        <TextLink href={`/messages/${original.id}`}>
          <code className="wrap-anywhere">{original.idempotencyKey}</code>
        </TextLink>
      ),
  },
  possible: STATE,
  replays: STATE,
};

const columnsFor = (kind: DuplicateKind): Column<DuplicateView>[] => [
  { header: "Recipient", cell: ({ message }) => <MessageLink message={message} /> },
  { header: "Key", from: "sm", cell: ({ message }) => <code className="wrap-anywhere">{message.idempotencyKey}</code> },
  TELLING_COLUMN[kind],
  {
    header: "When",
    kind: "number",
    from: "md",
    cell: ({ createdAt }) => (
      <span className="text-muted">
        <Ago time={createdAt} />
      </span>
    ),
  },
];

export function Duplicates(): ReactNode {
  const [window, windowPicker] = useWindow("24h");
  const [kind, setKind] = useQueryState("kind", parseAsStringLiteral(KINDS).withDefault("conflicts"));
  const refresh = { every: refreshOf(window) };
  const counts = useApi<Signals>("/signals", { window }, refresh).data?.duplicateKeys;
  const list = useList<DuplicateView>("/duplicates", { kind, window }, refresh);
  const { label, meaning, advice } = DUPLICATES[kind];
  return (
    <Page title="Duplicate keys" description="Where one message came twice, or nearly did." actions={windowPicker}>
      <Tabs
        label="Kind"
        value={kind}
        onChange={setKind}
        tabs={entriesOf(DUPLICATES).map(([value, one]) => ({
          value,
          label: one.label,
          count: counts && plural(counts[value], one.counts),
        }))}
      />
      <Card flush>
        <Verdict tone="plain" sentence={meaning}>
          {advice}
        </Verdict>
      </Card>
      <Card flush>
        <ListTable label={label} list={list} columns={columnsFor(kind)} empty={<Empty title="None in this window" />} />
      </Card>
    </Page>
  );
}
