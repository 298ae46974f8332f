"use client";

import type { ReactNode } from "react";
import type { Series } from "@/components/charts/plot";
import { TimeChart } from "@/components/charts/time-chart";
import { withParams } from "@/components/data/api";
import { formatCount, formatShare, plural } from "@/components/format";
import { entriesOf, STATUS_CLASSES } from "@/components/words";
import type { FailureClass } from "@/lib/reports/signals";
import { DUPLICATES } from "../duplicates/kinds";
import { SignalCard, type SignalProps } from "./signal-card";

const CLASS_COLORS: Record<FailureClass, Series["color"]> = {
  "429": "warn",
  "4xx": "teal",
  "5xx": "bad",
  no_reply: "accent",
  bounce: "plain",
  other: "violet",
};

export function FailuresCard({
  signals: { since, terminalFailuresByStatusClass: counts },
  window,
}: SignalProps): ReactNode {
  const rowsOf = (statusClass: string): string => withParams("/messages", { statusClass, since });
  const series = entriesOf({ ...STATUS_CLASSES, other: "Other" }).map(([key, label]) => ({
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
      meaning="Mail that will not go by itself."
      figure={formatCount(total)}
      caption="emails undeliverable or in review"
      rows={[{ label: plural(total, "email"), href: rowsOf(Object.keys(counts).join(",")) }]}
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
      meaning="Mail that an app asked for twice."
      figure={formatCount(counts.conflicts)}
      caption="requests refused as conflicts"
      rows={[{ label: plural(counts.conflicts, "conflict"), href: rowsOf("conflicts") }]}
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

const SHARE: Series[] = [{ key: "share", label: "Of the emails that came in at that time", color: "warn" }];

export function ReviewShareCard({ signals: { since, reviewShare }, window }: SignalProps): ReactNode {
  return (
    <SignalCard
      title="Share needing review"
      meaning="Mail that waits for a person."
      figure={formatShare(reviewShare.ratio)}
      caption={`of ${plural(reviewShare.total, "email")}`}
      rows={[
        {
          label: plural(reviewShare.needsReview, "email"),
          href: withParams("/messages", { state: "needs_review", since }),
        },
      ]}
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
