import type { Answered } from "@/lib/intake/verifications/keyed";
import type { VerificationView } from "@/lib/ledger/messages/views";

export function markReplay({ verification, replayed }: Answered, headers: Headers): VerificationView {
  if (replayed) headers.set("idempotent-replayed", "true");
  return verification;
}
