import type { ReactNode } from "react";
import { formatCount } from "@/components/format";
import { Badge } from "@/components/ui/badge";
import { entriesOf } from "@/components/words";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { REASONS } from "./words";

export function ReasonCounts({ counts }: { counts: Partial<Record<SuppressionReason, number>> }): ReactNode {
  const badges = entriesOf(counts as Record<SuppressionReason, number>).map(([reason, count]) => (
    <Badge key={reason} tone={REASONS[reason].tone}>
      {REASONS[reason].label}: {formatCount(count)}
    </Badge>
  ));
  return badges.length > 0 && <p className="flex flex-wrap gap-1.5">{badges}</p>;
}
