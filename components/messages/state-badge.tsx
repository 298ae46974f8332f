import type { ReactNode } from "react";
import type { MessageState } from "@/lib/policy/vocabulary";
import { Badge } from "../ui/badge";
import { STATES } from "../words";

export function StateBadge({ state }: { state: MessageState }): ReactNode {
  return (
    <Badge dot tone={STATES[state].tone}>
      {STATES[state].label}
    </Badge>
  );
}
