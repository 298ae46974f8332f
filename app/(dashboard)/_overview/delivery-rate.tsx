"use client";

import type { ReactNode } from "react";
import { totalOf, useChart } from "@/components/charts/time-chart";
import type { Window } from "@/components/charts/window";
import { formatCount } from "@/components/format";
import { formatRate } from "../reports/figures";

/** As in Reports: a share of what was sent, without the providers that never report delivery. */
export function DeliveryRate({ window }: { window: Window }): ReactNode {
  const points = useChart("notices", window).data?.points ?? [];
  const [delivered, sent] = [totalOf(points, "delivered"), totalOf(points, "accepted")];
  const known = Math.max(sent - totalOf(points, "unreported"), delivered);
  if (sent === 0) return null;
  if (known === 0) return <span className="text-muted text-xs leading-5">Not reported</span>;
  return (
    <span
      className="text-muted text-xs leading-5"
      title={`${formatCount(delivered)} of the ${formatCount(known)} that were sent`}
    >
      <strong className="font-semibold text-ink text-sm tabular-nums">{formatRate(delivered / known)}</strong> of sent
      arrived
    </span>
  );
}
