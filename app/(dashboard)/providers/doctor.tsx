"use client";

import { Stethoscope } from "lucide-react";
import type { ReactNode } from "react";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { useCan } from "@/components/shell/viewer";
import { Badge, type Tone } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Breakable } from "@/components/ui/links";
import { Card } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import type { FindingView } from "@/lib/operations/doctor/doctor";

const LEVELS: Record<FindingView["level"], { rank: number; label: string; tone: Tone }> = {
  problem: { rank: 0, label: "Problem", tone: "bad" },
  warning: { rank: 1, label: "Warning", tone: "warn" },
  ok: { rank: 2, label: "Fine", tone: "good" },
};

const COLUMNS: Column<FindingView>[] = [
  { header: "Result", cell: ({ level }) => <Badge tone={LEVELS[level].tone}>{LEVELS[level].label}</Badge> },
  {
    header: "Check",
    cell: ({ subject, check }) => (
      <>
        <span className="font-medium">{subject}</span> <span className="text-muted">{check}</span>
      </>
    ),
  },
  {
    header: "Finding",
    cell: ({ summary, fix }) => (
      <div className="wrap-anywhere">
        {summary}
        {fix && (
          <p className="text-muted text-xs">
            <Breakable>{fix}</Breakable>
          </p>
        )}
      </div>
    ),
  },
];

export function Doctor(): ReactNode {
  const enabled = useCan("operate");
  // Not on a timer: each run spends a little of every provider's rate limit.
  const findings = useApi<{ items: FindingView[] }>("/doctor", undefined, { every: false, enabled });
  if (!enabled) return null;
  return (
    <Card
      flush
      title="Checks"
      description="Credentials, the sender's domain, tracking, polling, database and clock. No mail is sent."
      actions={
        <Button size="small" busy={findings.isFetching} onClick={() => findings.refetch()}>
          <Stethoscope /> Check again
        </Button>
      }
    >
      <Loaded query={findings}>
        {({ items }) => (
          <Table
            label="Checks"
            rows={items.toSorted((a, b) => LEVELS[a.level].rank - LEVELS[b.level].rank)}
            columns={COLUMNS}
            rowId={({ subject, check, summary }) => `${subject} ${check} ${summary}`}
          />
        )}
      </Loaded>
    </Card>
  );
}
