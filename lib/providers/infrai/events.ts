import { z } from "zod";
import type { Clock } from "@/lib/base/clock";
import { readBounce } from "@/lib/policy/bounce";
import type { EventType } from "@/lib/policy/vocabulary";
import { eventOf, table, temporary, time } from "../common/events";
import { maybe, text } from "../common/json";
import { sweepFeed, type Window, type WindowPage } from "../common/sweep";
import type { Api } from "../http/api";
import type { HttpResponse } from "../http/client";
import type { Provider, ProviderEvent, RateLimiter } from "../provider";
import { listOf, PAGE_SIZE } from "./lists";

const EVENT_LIST = "/v1/email/event/list";
const EMAIL_LIST = "/v1/email/list";
const MOST_PAGES_OF_ONE_MESSAGE = 10;

/** An item of the event list has a `type`; one of the email list has only the state that its mail is in now. */
const item = z.object({
  type: text,
  state: text,
  status: text,
  message_id: text,
  email_id: text,
  id: text,
  recipient: text,
  to: maybe(z.union([z.string(), z.tuple([z.string()]).transform(([only]) => only)])),
  created_at: time,
  updated_at: time,
  reason: text,
});
type Item = z.output<typeof item>;
const page = listOf(item);

const typeOf = table<EventType>({
  sent: "accepted",
  delivered: "delivered",
  deferred: "deferred",
  bounced: "failed",
  hard_bounce: "failed",
  soft_bounce: "failed",
  complained: "complained",
  unsubscribed: "unsubscribed",
});

function toEvent(found: Item, label: string, id: string | undefined): ProviderEvent {
  const type = typeOf(label);
  const recipient = found.recipient ?? found.to;
  // A mail is delivered or bounces once, so both lists give one key for that. Opens and delays repeat.
  const occurrence = !id || !type || type === "deferred" ? found.created_at : null;
  return eventOf([id, label, recipient?.toLowerCase(), occurrence, found.reason], {
    type,
    label,
    failure: label === "soft_bounce" ? "refused" : readBounce({ diagnostic: found.reason }),
    caveat: label === "soft_bounce" ? temporary(found.reason) : undefined,
    providerMessageId: id,
    recipient,
    presumed: !found.recipient,
    occurredAt: found.updated_at ?? found.created_at,
    diagnostic: found.reason,
  });
}

function fromEventList(found: Item, askedId?: string): ProviderEvent[] {
  return [toEvent(found, found.type ?? "unknown", found.message_id ?? found.email_id ?? askedId)];
}

function fromEmailList(found: Item): ProviderEvent[] {
  const state = found.state ?? found.status ?? "";
  const type = typeOf(state);
  const id = found.message_id ?? found.email_id ?? found.id;
  return id && type && type !== "accepted" ? [toEvent(found, state, id)] : [];
}

/** Neither list is sure to exist without a message id. */
const isNotOffered = ({ status }: HttpResponse): boolean => [400, 404, 405, 422, 501].includes(status);

/** No order is promised, so a sweep ends early only on a page that runs from new to old and passes its window. */
function passes(items: Item[], from: number): boolean {
  const times = items.map((found) => found.created_at ?? Number.NaN);
  const [newest = 0, oldest = 0] = [times[0], times.at(-1)];
  return oldest < from && oldest < newest && times.every((at, index) => at <= (times[index - 1] ?? at));
}

/** A sweep reads the event list and then the email list. Its cursor names the list, then Infrai's own cursor. */
async function readLists(api: Api, { from, cursor }: Window, limiter: RateLimiter): Promise<WindowPage> {
  const [, list = "events", own = ""] = /^(\w+):(.*)$/s.exec(cursor ?? "") ?? [];
  const path = list === "events" ? EVENT_LIST : EMAIL_LIST;
  const query = { limit: PAGE_SIZE, cursor: own || null };
  const { items = [], next = null } = (await api.find({ path, query }, page, limiter, isNotOffered)) ?? {};
  const recent = items.filter((found) => (found.updated_at ?? found.created_at ?? from) >= from);
  const events = recent.flatMap((found) => (list === "events" ? fromEventList(found) : fromEmailList(found)));
  if (next && next !== own && items.length > 0 && !passes(items, from)) return { events, next: `${list}:${next}` };
  return { events, next: list === "events" ? "emails:" : null };
}

export function infraiEvents(api: Api, clock: Clock): Required<Pick<Provider, "readFeed" | "eventsOf">> {
  return {
    readFeed: (start, limiter) => sweepFeed(start, clock.now(), (window) => readLists(api, window, limiter)),

    async eventsOf(id, limiter) {
      const events: ProviderEvent[] = [];
      let cursor: string | null = null;
      for (let pages = 0; pages < MOST_PAGES_OF_ONE_MESSAGE; pages++) {
        const query: Record<string, string | number | null> = { message_id: id, limit: PAGE_SIZE, cursor };
        const found = await api.find({ path: EVENT_LIST, query }, page, limiter);
        events.push(...(found?.items.flatMap((one) => fromEventList(one, id)) ?? []));
        if (!found?.next || found.next === cursor) break;
        cursor = found.next;
      }
      return events;
    },
  };
}
