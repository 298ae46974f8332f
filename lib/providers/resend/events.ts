import { z } from "zod";
import { type Clock, MINUTE } from "@/lib/base/clock";
import { senderOf } from "../common/adapter";
import { eventOf, TAG_NAME, time } from "../common/events";
import { maybe, text } from "../common/json";
import { sweepFeed } from "../common/sweep";
import type { Api } from "../http/api";
import type { Provider, ProviderEvent, RateLimiter } from "../provider";
import { addressesMeant, failureOf, plainIdentity, typeOf } from "./webhook";

const email = z.object({
  id: z.string(),
  to: maybe(z.array(z.string())),
  cc: maybe(z.array(z.string())),
  bcc: maybe(z.array(z.string())),
  created_at: time,
  last_event: text,
  tags: maybe(z.array(z.object({ name: z.string(), value: z.string() }))),
});
type Email = z.output<typeof email>;
const page = z.object({ has_more: z.boolean(), data: z.array(email) });

const MOST_SEARCH_PAGES = 10;

const everyoneIn = ({ to = [], cc = [], bcc = [] }: Email): string[] => [...to, ...cc, ...bcc];

/** Polling shows only a mail's last event, with no time or address. Some of those can only follow a delivery. */
function eventsIn(mail: Email): ProviderEvent[] {
  const { id, last_event = "sent", tags } = mail;
  const labels = ["opened", "clicked", "complained"].includes(last_event) ? ["delivered", last_event] : [last_event];
  return labels.flatMap((label) =>
    addressesMeant(label, everyoneIn(mail)).map((recipient, place) =>
      eventOf(plainIdentity(id, label, recipient) ?? (place === 0 ? [id, label] : [id, label, place]), {
        type: typeOf(label),
        label,
        failure: failureOf(label),
        providerMessageId: id,
        tag: tags?.find(({ name }) => name === TAG_NAME)?.value,
        recipient,
      }),
    ),
  );
}

export function resendEvents(api: Api, clock: Clock): Required<Pick<Provider, "readFeed" | "eventsOf" | "search">> {
  /** The list runs from new to old and has no filters. */
  async function mailSince(
    from: number,
    after: string | null,
    limiter: RateLimiter,
  ): Promise<{ recent: Email[]; next: string | null }> {
    const { data, has_more } = await api.call({ path: "/emails", query: { limit: 100, after } }, page, limiter);
    const recent = data.filter(({ created_at = from }) => created_at >= from);
    return { recent, next: has_more && recent.length === data.length ? (data.at(-1)?.id ?? null) : null };
  }

  async function eventsOf(id: string, limiter: RateLimiter): Promise<ProviderEvent[]> {
    const found = await api.find({ path: `/emails/${encodeURIComponent(id)}` }, email, limiter);
    return found ? eventsIn(found) : [];
  }

  return {
    eventsOf,

    readFeed: (start, limiter) =>
      sweepFeed(start, clock.now(), async ({ from, cursor }) => {
        const { recent, next } = await mailSince(from, cursor, limiter);
        return { events: recent.flatMap(eventsIn).filter(({ type }) => type !== "accepted"), next };
      }),

    async search({ tag, to, since }, limiter) {
      const isAsked = (one: string): boolean => senderOf(one).address.toLowerCase() === to.toLowerCase();
      let after: string | null = null;
      for (let pages = 0; pages < MOST_SEARCH_PAGES; pages++) {
        const { recent, next } = await mailSince(since - 5 * MINUTE, after, limiter);
        for (const { id } of recent.filter((one) => everyoneIn(one).some(isAsked))) {
          const events = await eventsOf(id, limiter);
          if (events[0]?.tag === tag) return events;
        }
        if (!next) break;
        after = next;
      }
      return [];
    },
  };
}
