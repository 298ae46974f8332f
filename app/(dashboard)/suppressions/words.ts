import type { Tone } from "@/components/ui/badge";
import { SUPPRESSIONS } from "@/components/words";
import type { SuppressionReason } from "@/lib/policy/vocabulary";

export const REASONS: Record<SuppressionReason, { label: string; tone: Tone }> = {
  manual: { label: SUPPRESSIONS.manual, tone: "plain" },
  invalid_recipient: { label: SUPPRESSIONS.invalid_recipient, tone: "warn" },
  complaint: { label: SUPPRESSIONS.complaint, tone: "bad" },
  unsubscribe: { label: SUPPRESSIONS.unsubscribe, tone: "accent" },
};
