import { z } from "zod";
import { OPT_OUTS } from "@/lib/policy/suppression";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { text } from "../common/json";
import type { Api } from "../http/api";
import type { RateLimiter, SuppressionList } from "../provider";

/** Blocks are left out: that list stops no later send. */
const LISTS: readonly { name: string; reason: SuppressionReason }[] = [
  { name: "bounces", reason: "invalid_recipient" },
  { name: "invalid_emails", reason: "invalid_recipient" },
  { name: "spam_reports", reason: "complaint" },
  { name: "unsubscribes", reason: "unsubscribe" },
];
/** A bounce must not hide a person's own "no", which a lift would take with it. */
const OPT_OUTS_FIRST = LISTS.toSorted(
  (a, b) => Number(OPT_OUTS.includes(b.reason)) - Number(OPT_OUTS.includes(a.reason)),
);
const PAGE_SIZE = 500;

const entries = z.array(z.object({ email: z.string(), reason: text }));
const listing = z.union([
  z.array(z.unknown()).transform((all) => all.length > 0),
  z.object({ recipient_email: text }).transform(({ recipient_email }) => recipient_email !== undefined),
]);

function pathOf(list: string, address: string): string {
  const route = list === "unsubscribes" ? "/v3/asm/suppressions/global" : `/v3/suppression/${list}`;
  return `${route}/${encodeURIComponent(address)}`;
}

export function sendgridSuppressions(api: Api): SuppressionList {
  const isOn = (list: string, address: string, limiter: RateLimiter): Promise<boolean | null> =>
    api.find({ path: pathOf(list, address) }, listing, limiter);

  return {
    async check(address, limiter) {
      for (const { name, reason } of OPT_OUTS_FIRST) if (await isOn(name, address, limiter)) return reason;
      return null;
    },

    async *list(limiter) {
      for (const { name, reason } of LISTS) {
        for (let offset = 0, full = true; full; offset += PAGE_SIZE) {
          const call = { path: `/v3/suppression/${name}`, query: { limit: PAGE_SIZE, offset } };
          const page = await api.call(call, entries, limiter);
          for (const entry of page) yield { address: entry.email, reason, diagnostic: entry.reason ?? null };
          full = page.length === PAGE_SIZE;
        }
      }
    },

    async lift(address, limiter) {
      for (const { name } of LISTS)
        await api.find({ method: "DELETE", path: pathOf(name, address) }, z.unknown(), limiter);
      return { lifted: true };
    },
  };
}
