import { z } from "zod";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { text } from "../common/json";
import type { Api } from "../http/api";
import type { SuppressionList } from "../provider";
import { type InfraiPage, listOf, PAGE_SIZE } from "./lists";

const ROUTE = "/v1/email/suppression";

const answer = z.object({ ok: z.literal(true), data: z.object({ suppressed: z.boolean(), reason: text }) });
const entry = z.object({ email: z.string(), reason: text });

/** Infrai's reasons are not published, and its check may give none. Then the listing counts as a bounce. */
function reasonOf(reason = "bounce"): SuppressionReason {
  if (/complain|spam/i.test(reason)) return "complaint";
  if (/unsub/i.test(reason)) return "unsubscribe";
  return /bounce|invalid/i.test(reason) && !/soft/i.test(reason) ? "invalid_recipient" : "manual";
}

export function infraiSuppressions(api: Api): SuppressionList {
  return {
    async check(address, limiter) {
      const { data } = await api.call({ path: `${ROUTE}/check/${encodeURIComponent(address)}` }, answer, limiter);
      // Guard: the list's reason says whether a bounce suppresses.
      return data.suppressed ? reasonOf(data.reason) : null;
    },

    async *list(limiter) {
      let cursor: string | null = null;
      do {
        const call = { path: `${ROUTE}/list`, query: { limit: PAGE_SIZE, cursor } };
        const page: InfraiPage<z.output<typeof entry>> = await api.call(call, listOf(entry), limiter);
        for (const { email, reason } of page.items) {
          yield { address: email, reason: reasonOf(reason), diagnostic: reason ?? null };
        }
        cursor = page.next === cursor ? null : page.next;
      } while (cursor);
    },

    async lift(address, limiter) {
      const path = `${ROUTE}/delete/${encodeURIComponent(address)}`;
      await api.find({ method: "DELETE", path }, z.object({ ok: z.literal(true) }).optional(), limiter);
      return { lifted: true };
    },
  };
}
