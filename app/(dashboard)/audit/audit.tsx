"use client";

import { ScrollText } from "lucide-react";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { withParams } from "@/components/data/api";
import { useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { ExportButton } from "@/components/export-button";
import { Badge } from "@/components/ui/badge";
import { Dialog } from "@/components/ui/dialog";
import { TextLink } from "@/components/ui/links";
import { Card, Empty, Page } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Moment } from "@/components/ui/time";
import { SUPPRESSIONS } from "@/components/words";
import type { SuppressionView } from "@/lib/ledger/suppressions/suppression-view";
import type { NamedAudit } from "@/lib/operations/audit/subjects";
import { Details } from "./details";
import { Filters, useFilter } from "./filters";
import { deedOf } from "./words";

function Who({ actorKind, actorName, actorTag }: NamedAudit): ReactNode {
  return (
    <>
      <span className="wrap-anywhere font-medium">{actorName}</span> {actorKind === "key" && <Badge>key</Badge>}
      {actorTag && <span className="wrap-anywhere block text-muted text-xs">{actorTag}</span>}
    </>
  );
}

function Subject({ action, subjectId, subject }: NamedAudit): ReactNode {
  if (!subject?.path) return <span className="wrap-anywhere text-muted">{subject?.label}</span>;
  return (
    <span className="wrap-anywhere">
      <TextLink
        href={withParams(subject.path, { verification: action.startsWith("verification.") ? subjectId : null })}
      >
        {subject.label}
      </TextLink>
    </span>
  );
}

const when = ({ createdAt }: NamedAudit): ReactNode => (
  <span className="text-muted">
    <Moment time={createdAt} />
  </span>
);

const COLUMNS: Column<NamedAudit>[] = [
  { header: "When", from: "md", cell: when },
  {
    header: "Who",
    from: "md",
    cell: (entry) => (
      <div className="xl:min-w-48">
        <Who {...entry} />
      </div>
    ),
  },
  {
    header: "Did what",
    cell: (entry) => (
      <div className="max-sm:px-2 xl:min-w-44">
        <p className="flex flex-wrap justify-between gap-x-3 pt-1 text-xs md:hidden">
          <span>
            <Who {...entry} />
          </span>
          {when(entry)}
        </p>
        <span title={entry.action}>{deedOf(entry.action)}</span>
        <div className="pb-1 md:hidden">
          <Subject {...entry} />
          <Details {...entry} />
        </div>
      </div>
    ),
  },
  {
    header: "To what",
    from: "md",
    cell: (entry) => (
      <div className="xl:min-w-40">
        <Subject {...entry} />
      </div>
    ),
  },
  { header: "Details", from: "md", cell: (entry) => <Details {...entry} /> },
];

const LIFTED: Column<SuppressionView>[] = [
  {
    header: "Address",
    cell: ({ addressMasked }) => <span className="wrap-anywhere font-medium">{addressMasked}</span>,
  },
  { header: "Reason", cell: ({ reason, liftedAt }) => `${liftedAt ? "" : "Still stands: "}${SUPPRESSIONS[reason]}` },
  { header: "Stream", from: "sm", cell: ({ stream }) => stream ?? "All" },
];

function LiftedEntries({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const list = useList<SuppressionView>(`/bulk-lifts/${encodeURIComponent(id)}/entries`, undefined, { every: false });
  return (
    <Dialog wide title="What this bulk lift took" onClose={onClose}>
      <Card flush>
        <ListTable
          label="Lifted entries"
          list={list}
          columns={LIFTED}
          empty={<Empty title="They have been erased" />}
        />
      </Card>
    </Dialog>
  );
}

export function AuditPage(): ReactNode {
  const [filter] = useFilter();
  const [bulkLift, setBulkLift] = useQueryState("bulkLift");
  const list = useList<NamedAudit>("/audit", filter);
  return (
    <Page
      title="Audit log"
      description="Repairs, changes to access, sign-ins, and each time an address or a mail was read. What apps send is under Messages."
      actions={<ExportButton path="/audit/export" filter={filter} />}
    >
      <Filters />
      <Card flush>
        <ListTable
          label="Audit log"
          list={list}
          columns={COLUMNS}
          empty={<Empty icon={ScrollText} title="Nothing recorded that matches" />}
        />
      </Card>
      {bulkLift && <LiftedEntries id={bulkLift} onClose={() => setBulkLift(null)} />}
    </Page>
  );
}
