import type { ReactNode } from "react";
import { StateBadge } from "@/components/messages/state-badge";
import { RowLink } from "@/components/ui/links";
import { Card } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { REASONS } from "@/components/words";
import type { MessageView } from "@/lib/ledger/messages/views";

type Copy = MessageView["copies"][number];

const KINDS = { to: "To", cc: "Cc", bcc: "Bcc" };

const COLUMNS: Column<Copy>[] = [
  { header: "As", cell: ({ kind }) => <span className="text-muted">{KINDS[kind]}</span> },
  { header: "Address", cell: ({ id, addressMasked }) => <RowLink href={`/messages/${id}`}>{addressMasked}</RowLink> },
  {
    header: "Result",
    cell: ({ state, reason }) => (
      <span className="flex flex-wrap items-center gap-x-2">
        <StateBadge state={state} />
        {reason && <span className="text-muted">{REASONS[reason].label}</span>}
      </span>
    ),
  },
];

export function CopiesCard({ copies }: { copies: Copy[] }): ReactNode {
  return (
    <Card
      flush
      title="Copies"
      description="Each has its own result. Open one to act on it alone. A retry of this message takes only the addresses that failed."
    >
      <Table label="Copies" rows={copies} columns={COLUMNS} rowId={({ id }) => id} />
    </Card>
  );
}
