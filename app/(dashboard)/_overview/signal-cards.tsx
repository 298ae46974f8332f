"use client";

import { ArrowUpRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Legend } from "@/components/charts/legend";
import { Plot, type Series } from "@/components/charts/plot";
import { TimeChart } from "@/components/charts/time-chart";
import type { Window } from "@/components/charts/window";
import { withParams } from "@/components/data/api";
import { formatCount, formatShare, formatSpan, plural } from "@/components/format";
import { Card } from "@/components/ui/page";
import { entriesOf, STATUS_CLASSES } from "@/components/words";
import type { StatusClass } from "@/lib/policy/vocabulary";
import type { Signals } from "@/lib/signals/signals";
import { DUPLICATES } from "../duplicates/kinds";

interface SignalProps {
  signals: Signals;
  window: Window;
}

interface SignalCardProps {
  title: string;
  figure: string;
  caption: string;
  /** Exactly the rows that the signal counts. */
  rows: { label: string; href: string };
  children: ReactNode;
}

function SignalCard({ title, figure, caption, rows, children }: SignalCardProps): ReactNode {
  const link = (
    <Link
      href={rows.href}
      prefetch={false}
      className="flex items-center gap-1 rounded font-medium text-accent text-xs leading-5 hover:underline"
    >
      {rows.label}
      <ArrowUpRight className="size-3.5" />
    </Link>
  );
  return (
    <Card title={title} actions={link}>
      <p className="-mt-2 flex flex-wrap items-baseline gap-x-2">
        <span className="font-semibold text-2xl tabular-nums tracking-tight">{figure}</span>
        <span className="text-muted text-xs">{caption}</span>
      </p>
      {children}
    </Card>
  );
}

const LAST_OUTCOMES: Series[] = [
  { key: "not_tried", label: "Not tried", color: "plain" },
  { key: "throttled", label: "Throttled", color: "warn" },
  { key: "unavailable", label: "Unavailable", color: "bad" },
  { key: "unknown", label: "No reply", color: "accent" },
  { key: "other", label: "Refused", color: "teal" },
];

function grouped(byLastOutcome: Record<string, number>): Record<string, number> {
  const groups: Record<string, number> = {};
  for (const [outcome, count] of Object.entries(byLastOutcome)) {
    const key = LAST_OUTCOMES.some((series) => series.key === outcome) ? outcome : "other";
    groups[key] = (groups[key] ?? 0) + count;
  }
  return groups;
}

export function PendingAgeCard({ signals }: SignalProps): ReactNode {
  const { count, oldestSeconds, p50Seconds, p95Seconds, histogram } = signals.pendingVerificationAge;
  const span = (seconds: number): string => formatSpan(seconds * 1000);
  const points = histogram.map(({ fromSeconds, byLastOutcome }) => ({
    label: `${span(fromSeconds)}+`,
    values: grouped(byLastOutcome),
  }));
  const total = (key: string): string => formatCount(points.reduce((sum, { values }) => sum + (values[key] ?? 0), 0));
  return (
    <SignalCard
      title="Pending verification age"
      figure={span(oldestSeconds)}
      caption={
        count === 0
          ? "nobody is waiting for a link"
          : `oldest · median ${span(p50Seconds)} · 95th percentile ${span(p95Seconds)}`
      }
      rows={{ label: `${plural(count, "link")} not sent`, href: "/verifications" }}
    >
      <div className="grid grid-cols-1 gap-2">
        <Plot
          title="Unsent links by age and last outcome"
          series={LAST_OUTCOMES}
          points={points}
          nothing="Every link has been sent. Links that wait only for a click do not count here."
        />
        <Legend entries={LAST_OUTCOMES.map((series) => ({ ...series, value: total(series.key) }))} />
      </div>
    </SignalCard>
  );
}

const CLASS_COLORS: Record<StatusClass, Series["color"]> = {
  "429": "warn",
  "4xx": "teal",
  "5xx": "bad",
  no_reply: "accent",
  bounce: "plain",
};

export function FailuresCard({
  signals: { since, terminalFailuresByStatusClass: counts },
  window,
}: SignalProps): ReactNode {
  const rowsOf = (statusClass: string): string => withParams("/messages", { statusClass, since });
  const series = entriesOf(STATUS_CLASSES).map(([key, label]) => ({
    key,
    label,
    color: CLASS_COLORS[key],
    value: formatCount(counts[key]),
    href: rowsOf(key),
  }));
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  return (
    <SignalCard
      title="Terminal failures"
      figure={formatCount(total)}
      caption="messages undeliverable or in review, by status class"
      rows={{ label: plural(total, "message"), href: rowsOf(Object.keys(counts).join(",")) }}
    >
      <TimeChart
        name="failures"
        title="Terminal failures"
        window={window}
        series={series}
        legend={series}
        nothing="No message failed for good in this window."
      />
    </SignalCard>
  );
}

export function DuplicatesCard({ signals: { duplicateKeys: counts }, window }: SignalProps): ReactNode {
  const rowsOf = (kind: string): string => withParams("/duplicates", { kind, window });
  const series = entriesOf(DUPLICATES).map(([key, { label, color }]) => ({
    key,
    label,
    color,
    value: formatCount(counts[key]),
    href: rowsOf(key),
  }));
  return (
    <SignalCard
      title="Duplicate keys"
      figure={formatCount(counts.conflicts)}
      caption={`requests in conflict · ${plural(counts.suspected, "message")} suspected of being a second copy`}
      rows={{ label: plural(counts.conflicts, "conflict"), href: rowsOf("conflicts") }}
    >
      <TimeChart
        name="duplicates"
        title="Duplicate keys"
        window={window}
        series={series}
        legend={series}
        nothing="No key or content came twice in this window."
      />
    </SignalCard>
  );
}

const SHARE: Series[] = [{ key: "share", label: "Share of the messages taken in at that time", color: "warn" }];

export function ReviewShareCard({ signals: { since, reviewShare }, window }: SignalProps): ReactNode {
  return (
    <SignalCard
      title="Share needing review"
      figure={formatShare(reviewShare.ratio)}
      caption={`of ${plural(reviewShare.total, "message")}`}
      rows={{
        label: plural(reviewShare.needsReview, "message"),
        href: withParams("/messages", { state: "needs_review", since }),
      }}
    >
      <TimeChart
        name="review"
        title="Share needing review"
        window={window}
        series={SHARE}
        format={formatShare}
        derive={({ needs_review, messages }) => (needs_review && messages ? { share: needs_review / messages } : {})}
        nothing="No message from this window needs review."
      />
    </SignalCard>
  );
}
