import { z } from "zod";
import { redact } from "@/lib/base/redact";
import { text } from "../common/json";
import type { Api } from "../http/api";
import type { ListedSuppression, RateLimiter, SuppressionList } from "../provider";

const entry = z.object({ EmailAddress: z.string(), SuppressionReason: z.string(), Origin: text });
const dump = z.object({ Suppressions: z.array(entry) });
const deletion = z.object({ Suppressions: z.tuple([z.object({ Status: z.string(), Message: text })]) });

function toListed({ EmailAddress: address, SuppressionReason, Origin }: z.output<typeof entry>): ListedSuppression {
  if (SuppressionReason === "HardBounce") return { address, reason: "invalid_recipient", diagnostic: null };
  if (SuppressionReason === "SpamComplaint") return { address, reason: "complaint", diagnostic: null };
  return { address, reason: Origin === "Recipient" ? "unsubscribe" : "manual", diagnostic: null };
}

export function postmarkSuppressions(api: Api, stream: string): SuppressionList {
  const route = `/message-streams/${encodeURIComponent(stream)}/suppressions`;
  const read = async (EmailAddress: string | null, limiter: RateLimiter): Promise<ListedSuppression[]> =>
    (await api.call({ path: `${route}/dump`, query: { EmailAddress } }, dump, limiter)).Suppressions.map(toListed);

  return {
    async check(address, limiter) {
      const found = await read(address, limiter);
      return found.find((one) => one.address.toLowerCase() === address.toLowerCase())?.reason ?? null;
    },

    async *list(limiter) {
      yield* await read(null, limiter);
    },

    async lift(address, limiter) {
      const json = { Suppressions: [{ EmailAddress: address }] };
      const answer = await api.call({ method: "POST", path: `${route}/delete`, json }, deletion, limiter);
      // A refusal, as for a spam complaint, comes inside a 200.
      const [{ Status, Message = Status }] = answer.Suppressions;
      return Status === "Deleted" ? { lifted: true } : { lifted: false, why: `Postmark refused: ${redact(Message)}` };
    },
  };
}
