"use client";

import { Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { formatCount, plural } from "@/components/format";
import { useCan } from "@/components/shell/viewer";
import { Badge, type Tone } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, Empty } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Ago } from "@/components/ui/time";
import type { ImportRecord } from "@/lib/operations/suppressions/imports";
import { BulkLift } from "./bulk-lift";

const STATES: Record<ImportRecord["state"], { label: string; tone: Tone }> = {
  running: { label: "Running", tone: "accent" },
  done: { label: "Done", tone: "good" },
  stopped: { label: "Stopped", tone: "warn" },
  undone: { label: "Undone", tone: "plain" },
};

function tellProgress({ readRows, totalRows }: ImportRecord): string {
  return totalRows === null ? plural(readRows, "row") : `${formatCount(readRows)} of ${plural(totalRows, "row")}`;
}

/** Without a record, the file is still being sent and checked. */
export function ImportProgress({
  record,
  isStopping,
}: {
  record: ImportRecord | undefined;
  isStopping: boolean;
}): ReactNode {
  return (
    <div role="status" className="grid gap-2">
      <p>{record ? `Imported ${tellProgress(record)}…` : "Checking the whole list first…"}</p>
      <progress
        aria-label="Progress of the import"
        className="h-2 w-full accent-accent"
        value={record?.totalRows ? record.readRows : undefined}
        max={record?.totalRows ?? undefined}
      />
      <p className="text-muted text-xs">
        {isStopping
          ? "Stopping it, and taking back what it has added…"
          : "Cancel stops it, and takes back what it has added."}
      </p>
    </div>
  );
}

const nameOf = ({ source, name }: ImportRecord): string =>
  source === "provider" ? `The list at ${name}` : (name ?? "A file");

export function Imports({ onUndone }: { onUndone(bulkLiftId: string | null): void }): ReactNode {
  const list = useList<ImportRecord>("/suppression-imports", undefined, { every: 2000 });
  const [undoing, setUndoing] = useState<ImportRecord>();
  const canUndo = useCan("operate");
  const columns: Column<ImportRecord>[] = [
    { header: "List", cell: (record) => <span className="wrap-anywhere font-medium">{nameOf(record)}</span> },
    {
      header: "State",
      cell: (record) => (
        <span className="flex flex-wrap items-center gap-x-2">
          <Badge tone={STATES[record.state].tone}>{STATES[record.state].label}</Badge>
          {record.readRows !== record.totalRows && <span className="text-muted">{tellProgress(record)}</span>}
        </span>
      ),
    },
    { header: "Added", kind: "number", cell: ({ added }) => formatCount(added) },
    { header: "Further causes", kind: "number", from: "md", cell: ({ causesAdded }) => formatCount(causesAdded) },
    { header: "By", from: "md", cell: ({ actorName }) => <span className="text-muted">{actorName}</span> },
    { header: "When", from: "sm", cell: ({ createdAt }) => <Ago time={createdAt} /> },
    {
      header: "Actions",
      kind: "actions",
      cell: (record) =>
        canUndo &&
        record.state !== "undone" &&
        record.added + record.causesAdded > 0 && (
          <Button size="small" onClick={() => setUndoing(record)}>
            Undo
          </Button>
        ),
    },
  ];
  const empty = (
    <Empty icon={Upload} title="Nothing has been imported">
      Each import is listed here, and can be undone.
    </Empty>
  );
  return (
    <Card flush>
      <ListTable label="Imports" list={list} columns={columns} empty={empty} />
      {undoing && (
        <BulkLift
          title={`Undo the import of “${nameOf(undoing)}”`}
          description="It takes back the causes that this import added. No provider's own list changes."
          path={`/suppression-imports/${undoing.id}/undo`}
          onStarted={onUndone}
          onClose={() => setUndoing(undefined)}
        />
      )}
    </Card>
  );
}
