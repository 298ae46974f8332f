import type { ReactNode } from "react";
import { plural } from "@/components/format";
import { Badge } from "@/components/ui/badge";
import { type Column, Table } from "@/components/ui/table";
import type { ImportResult } from "@/lib/operations/suppressions/import";
import { ReasonCounts } from "./reason-counts";
import { REASONS } from "./words";

export const entries = (count: number): string => plural(count, "entry", "entries");

const LINE = { header: "Line", cell: ({ line }: { line: number }) => <span className="tabular-nums">{line}</span> };

const SAMPLE: Column<ImportResult["sample"][number]>[] = [
  LINE,
  {
    header: "Address",
    cell: ({ address, problem }) => (
      <span className={address ? "wrap-anywhere" : "text-muted"}>{address ?? problem}</span>
    ),
  },
  {
    header: "Reason",
    cell: ({ reason }) => reason && <Badge tone={REASONS[reason].tone}>{REASONS[reason].label}</Badge>,
  },
  { header: "Stream", from: "sm", cell: ({ address, stream }) => address && (stream ?? "All") },
];

function Rows<Row>({ label, rows, columns }: { label: string; rows: Row[]; columns: Column<Row>[] }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <div className="border-t">
      <p className="px-4 pt-2 font-medium">{label}</p>
      <div className="*:max-h-56">
        <Table label={label} rows={rows} rowId={(row) => String(rows.indexOf(row))} columns={columns} />
      </div>
    </div>
  );
}

export function ImportPreview({ result }: { result: ImportResult }): ReactNode {
  const { added, skipped, causesAdded, inGoodStanding, addedByReason, problems, problemCount, sample } = result;
  const repeated = skipped - problemCount - causesAdded - inGoodStanding;
  return (
    <div className="overflow-hidden rounded-md border">
      <div role="status" className="grid gap-2 px-4 py-3">
        <p>
          <strong className="font-semibold">{entries(added)}</strong> will be added.{" "}
          {causesAdded > 0 &&
            `${plural(causesAdded, "row adds", "rows add")} a cause to an address that is suppressed already. `}
          {inGoodStanding > 0 && `${plural(inGoodStanding, "row is", "rows are")} in good standing, and passed over. `}
          {repeated > 0 && `${plural(repeated, "row is", "rows are")} repeated or already here. `}
          {problemCount > 0 && `${plural(problemCount, "row")} cannot be used.`}
        </p>
        <ReasonCounts counts={addedByReason} />
      </div>
      <Rows label="The first rows, as they were read" rows={sample} columns={SAMPLE} />
      <Rows<ImportResult["problems"][number]>
        label="Lines that are not used"
        rows={problems}
        columns={[LINE, { header: "Why it is skipped", cell: ({ message }) => message }]}
      />
    </div>
  );
}
