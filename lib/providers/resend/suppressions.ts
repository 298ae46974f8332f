import { z } from "zod";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { text } from "../common/json";
import type { Api } from "../http/api";
import type { SuppressionList } from "../provider";

const entry = z.object({ id: z.string(), email: z.string(), origin: text });
const page = z.object({ has_more: z.boolean(), data: z.array(entry) });

function reasonOf({ origin }: z.output<typeof entry>): SuppressionReason {
  if (origin === "bounce") return "invalid_recipient";
  return origin === "complaint" ? "complaint" : "manual";
}

const pathOf = (address: string): string => `/suppressions/${encodeURIComponent(address)}`;

export function resendSuppressions(api: Api): SuppressionList {
  return {
    async check(address, limiter) {
      const found = await api.find({ path: pathOf(address) }, entry, limiter);
      return found && reasonOf(found);
    },

    async *list(limiter) {
      let after: string | null = null;
      do {
        const query: { limit: number; after: string | null } = { limit: 100, after };
        const { data, has_more }: z.output<typeof page> = await api.call(
          { path: "/suppressions", query },
          page,
          limiter,
        );
        for (const one of data) yield { address: one.email, reason: reasonOf(one), diagnostic: null };
        after = has_more ? (data.at(-1)?.id ?? null) : null;
      } while (after);
    },

    async lift(address, limiter) {
      const answer = await api.find(
        { method: "DELETE", path: pathOf(address) },
        z.object({ deleted: z.boolean() }),
        limiter,
      );
      return answer?.deleted === false ? { lifted: false, why: "Resend did not delete its entry." } : { lifted: true };
    },
  };
}
