import type { ReactNode } from "react";
import type { FindingView } from "@/lib/operations/doctor/finding";
import { Badge, type Tone } from "./ui/badge";
import { Breakable } from "./ui/links";
import { type Column, Table } from "./ui/table";

const LEVELS: Record<FindingView["level"], { rank: number; label: string; tone: Tone }> = {
  problem: { rank: 0, label: "Problem", tone: "bad" },
  warning: { rank: 1, label: "Warning", tone: "warn" },
  ok: { rank: 2, label: "Fine", tone: "good" },
};

const nameOf = ({ subject, check }: FindingView): ReactNode => (
  <>
    <span className="font-medium">{subject}</span> <span className="text-muted">{check}</span>
  </>
);

const COLUMNS: Column<FindingView>[] = [
  {
    header: "Result",
    cell: ({ level, unanswered }) => (
      <Badge tone={LEVELS[level].tone}>{unanswered ? "No answer" : LEVELS[level].label}</Badge>
    ),
  },
  { header: "Check", from: "sm", cell: nameOf },
  {
    header: "Finding",
    cell: (finding) => (
      <div className="wrap-anywhere">
        <p className="sm:hidden">{nameOf(finding)}</p>
        {finding.summary}
        {finding.fix && (
          <p className="text-muted text-xs">
            <Breakable>{finding.fix}</Breakable>
          </p>
        )}
      </div>
    ),
  },
];

/** The doctor's findings, the worst first. */
export function Findings({ label, findings }: { label: string; findings: readonly FindingView[] }): ReactNode {
  return (
    <Table
      label={label}
      rows={findings.toSorted((a, b) => LEVELS[a.level].rank - LEVELS[b.level].rank)}
      columns={COLUMNS}
      rowId={({ subject, check, summary }) => `${subject} ${check} ${summary}`}
    />
  );
}
