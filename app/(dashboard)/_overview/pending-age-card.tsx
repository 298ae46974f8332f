"use client";
import type { ReactNode } from "react";
import { Legend } from "@/components/charts/legend";
import { Plot, type Series } from "@/components/charts/plot";
import { TimeChart } from "@/components/charts/time-chart";
import { useApi } from "@/components/data/hooks";
import { formatCount, formatSeconds, plural } from "@/components/format";
import type { StageCounts } from "@/lib/operations/support/stuck";
import { SignalCard, type SignalProps } from "./signal-card";

const LAST_OUTCOMES: Series[] = [
  { key: "not_tried", label: "Not tried", color: "plain" },
  { key: "throttled", label: "Throttled", color: "warn" },
  { key: "unavailable", label: "Unavailable", color: "bad" },
  { key: "unknown", label: "No reply", color: "accent" },
  { key: "other", label: "Refused", color: "teal" },
];

const WAITS: Series[] = [
  { key: "longest", label: "Longest", color: "plain", line: true },
  { key: "p95", label: "95th percentile", color: "warn", line: true },
  { key: "p50", label: "Median", color: "accent", line: true },
];

function grouped(byLastOutcome: Record<string, number>): Record<string, number> {
  const groups: Record<string, number> = {};
  for (const [outcome, count] of Object.entries(byLastOutcome)) {
    const key = LAST_OUTCOMES.some((series) => series.key === outcome) ? outcome : "other";
    groups[key] = (groups[key] ?? 0) + count;
  }
  return groups;
}

export function PendingAgeCard({ signals, window }: SignalProps): ReactNode {
  const { count, oldestSeconds, p50Seconds, p95Seconds, histogram } = signals.pendingVerificationAge;
  const unclicked = useApi<StageCounts>("/stuck-verifications/counts", undefined, { every: 30_000 }).data?.unclicked;
  const points = histogram.map(({ fromSeconds, byLastOutcome }) => ({
    label: `${formatSeconds(fromSeconds)}+`,
    values: grouped(byLastOutcome),
  }));
  const total = (key: string): string => formatCount(points.reduce((sum, { values }) => sum + (values[key] ?? 0), 0));
  return (
    <SignalCard
      title="Pending verification age"
      meaning="How long new people have waited for their link to be sent."
      figure={formatSeconds(oldestSeconds)}
      caption={
        count === 0
          ? "nobody is waiting for a link"
          : `oldest · median ${formatSeconds(p50Seconds)} · 95th percentile ${formatSeconds(p95Seconds)}`
      }
      rows={[
        { label: `${plural(count, "link")} not sent`, href: "/verifications" },
        ...(unclicked
          ? [{ label: `${formatCount(unclicked)} sent, not clicked`, href: "/verifications?stage=unclicked" }]
          : []),
      ]}
    >
      <div className="grid grid-cols-1 items-start gap-x-8 gap-y-3 md:grid-cols-2">
        <div className="grid grid-cols-1 gap-2">
          <h3 className="text-muted text-xs">Unsent links now, by age and last outcome</h3>
          <Plot
            title="Unsent links by age and last outcome"
            series={LAST_OUTCOMES}
            points={points}
            nothing="No link is waiting to be sent."
          />
          <Legend entries={LAST_OUTCOMES.map((series) => ({ ...series, value: total(series.key) }))} />
        </div>
        <div className="grid grid-cols-1 gap-2">
          <h3 className="text-muted text-xs">Wait from sign-up until a provider accepted the link</h3>
          <TimeChart
            name="link-wait"
            title="Wait for a link"
            window={window}
            series={WAITS}
            format={formatSeconds}
            nothing="No links in this window."
          />
        </div>
      </div>
    </SignalCard>
  );
}
