import type { SuppressionReason } from "@/lib/policy/vocabulary";
import type { SuppressionView } from "@/lib/suppressions/view";
import type { Tone } from "../ui/badge";

export const REASONS: Record<SuppressionReason, { label: string; tone: Tone }> = {
  manual: { label: "Manual", tone: "plain" },
  invalid_recipient: { label: "No such mailbox", tone: "warn" },
  complaint: { label: "Complaint", tone: "bad" },
  unsubscribe: { label: "Unsubscribed", tone: "accent" },
};

export const SOURCES: Record<SuppressionView["source"], string> = {
  reply: "The provider's reply",
  event: "A provider's event",
  recipient: "The recipient asked",
  person: "Added by hand",
  import: "Imported from a file",
  provider: "The provider's own list",
};
