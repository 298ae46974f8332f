import { z } from "zod";
import { OPT_OUTS } from "@/lib/policy/suppression";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { maybe, text } from "../common/json";
import type { Api } from "../http/api";
import type { SuppressionList } from "../provider";

const LISTS: readonly [name: string, reason: SuppressionReason][] = [
  ["bounces", "invalid_recipient"],
  ["complaints", "complaint"],
  ["unsubscribes", "unsubscribe"],
];
/** A bounce must not hide a person's own "no", which a lift would take with it. */
const OPT_OUTS_FIRST = LISTS.toSorted(([, a], [, b]) => Number(OPT_OUTS.includes(b)) - Number(OPT_OUTS.includes(a)));

const entry = z.object({ address: z.string(), error: text });
const page = z.object({ items: z.array(entry), paging: maybe(z.object({ next: z.url() })) });

export function mailgunSuppressions(api: Api, domain: string): SuppressionList {
  const pathOf = (list: string, address: string): string => `/v3/${domain}/${list}/${encodeURIComponent(address)}`;
  return {
    async check(address, limiter) {
      for (const [list, reason] of OPT_OUTS_FIRST) {
        if (await api.find({ path: pathOf(list, address) }, entry, limiter)) return reason;
      }
      return null;
    },

    async *list(limiter) {
      for (const [list, reason] of LISTS) {
        let search = "?limit=1000";
        for (;;) {
          const { items, paging } = await api.call({ path: `/v3/${domain}/${list}${search}` }, page, limiter);
          for (const { address, error } of items) yield { address, reason, diagnostic: error ?? null };
          // The link is always there. Only its query is used, so the key never goes to a host that a reply names.
          if (items.length === 0 || !paging || new URL(paging.next).search === search) break;
          search = new URL(paging.next).search;
        }
      }
    },

    async lift(address, limiter) {
      for (const [list] of LISTS)
        await api.find({ method: "DELETE", path: pathOf(list, address) }, z.unknown(), limiter);
      return { lifted: true };
    },
  };
}
