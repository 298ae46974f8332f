import { z } from "zod";
import { type Clock, HOUR, SECOND } from "@/lib/base/clock";
import { eventOf, readEach, TAG_NAME, time } from "../common/events";
import { maybe, parseJson, text } from "../common/json";
import { isSameSecret } from "../common/signatures";
import { sweepFeed, type Window, type WindowPage } from "../common/sweep";
import type { Api } from "../http/api";
import type { HttpResponse } from "../http/client";
import type { Provider, RateLimiter } from "../provider";
import { metadata, record, toEvent } from "./records";
import { readPostmarkBody } from "./reply";

const PAGE_SIZE = 500;
/** Postmark shows no item past this offset. */
const DEEPEST = 10_000;

const bounces = z.object({ TotalCount: z.coerce.number(), Bounces: z.array(record) });
const messages = z.object({
  Messages: z.array(z.object({ MessageID: z.string(), Metadata: metadata, ReceivedAt: time })),
});
const details = z.object({
  Metadata: metadata,
  MessageEvents: z.array(
    z.object({
      Type: z.string(),
      Recipient: text,
      ReceivedAt: time,
      Details: maybe(z.object({ DeliveryMessage: text })),
    }),
  ),
});

const EASTERN = new Intl.DateTimeFormat("sv-SE", {
  timeZone: "America/New_York",
  dateStyle: "short",
  timeStyle: "medium",
});

/** Postmark's date filters are in US Eastern time, with no offset. */
export const eastern = (at: number): string => EASTERN.format(at).replace(" ", "T");

/** One hour a year is named twice. A bound inside it moves outward, so that either reading covers the window. */
function bound(at: number, outward: 1 | -1): string {
  const isAmbiguous = eastern(at - HOUR) === eastern(at) || eastern(at + HOUR) === eastern(at);
  return eastern(isAmbiguous ? at + outward * 2 * HOUR : at);
}

/** The cursor is a slice of the window and an offset in it. A slice with too many bounces to page through is halved. */
async function readBounces(api: Api, stream: string, window: Window, limiter: RateLimiter): Promise<WindowPage> {
  const [from = window.from, to = window.to, offset = 0] = window.cursor?.split(":").map(Number) ?? [];
  const query = {
    count: PAGE_SIZE,
    offset,
    messagestream: stream,
    fromdate: bound(from, -1),
    todate: bound(to + SECOND, 1),
  };
  const { TotalCount, Bounces } = await api.call({ path: "/bounces", query }, bounces, limiter);
  const events = Bounces.map(toEvent);
  if (TotalCount > DEEPEST && to - from > SECOND) return { events, next: `${from}:${Math.floor((from + to) / 2)}:0` };
  const read = offset + PAGE_SIZE;
  if (read < Math.min(TotalCount, DEEPEST)) return { events, next: `${from}:${to}:${read}` };
  return { events, next: to < window.to ? `${to}:${window.to}:0` : null };
}

const isUnknownMessage = ({ text }: HttpResponse): boolean => readPostmarkBody(text).ErrorCode === "701";

/** Only bounces and complaints have a feed. A delivery is found by asking about its message. */
export function postmarkEvents(
  api: Api,
  stream: string,
  clock: Clock,
): Required<Pick<Provider, "readFeed" | "eventsOf" | "search">> {
  return {
    readFeed: (start, limiter) => sweepFeed(start, clock.now(), (window) => readBounces(api, stream, window, limiter)),

    async eventsOf(MessageID, limiter) {
      const path = `/messages/outbound/${encodeURIComponent(MessageID)}/details`;
      const { Metadata, MessageEvents = [] } = (await api.find({ path }, details, limiter, isUnknownMessage)) ?? {};
      const records = MessageEvents.filter(({ Type }) => Type !== "Bounced").map(({ Type, Details, ...rest }) => ({
        ...rest,
        Type: Type === "Delivered" ? "Delivery" : Type,
        Details: Details?.DeliveryMessage,
      }));
      // The details do not say how hard a bounce was.
      const query = { count: PAGE_SIZE, offset: 0, messagestream: stream, messageID: MessageID };
      const hasBounced = records.length < MessageEvents.length;
      const bounced = hasBounced ? (await api.call({ path: "/bounces", query }, bounces, limiter)).Bounces : [];
      return [...readEach(records, record), ...bounced].map((one) => toEvent({ ...one, MessageID, Metadata }));
    },

    async search({ tag, to }, limiter) {
      const query = { count: 10, offset: 0, messagestream: stream, [`metadata_${TAG_NAME}`]: tag };
      const { Messages } = await api.call({ path: "/messages/outbound", query }, messages, limiter);
      // A filter that Postmark ignored would return other mail, so the tag is compared here too.
      return Messages.filter(({ Metadata }) => Metadata?.[TAG_NAME] === tag).map(({ MessageID, ReceivedAt }) =>
        eventOf([MessageID, "Sent"], {
          type: "accepted",
          label: "Sent",
          providerMessageId: MessageID,
          tag,
          recipient: to,
          occurredAt: ReceivedAt,
        }),
      );
    },
  };
}

/** Postmark signs nothing. The secret is the password of the webhook's Basic authentication, under any user name. */
export function postmarkWebhook(secret: string): Provider["readWebhook"] {
  return async ({ headers, body }) => {
    const encoded = /^Basic +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1] ?? "";
    const password = /:(.*)/s.exec(Buffer.from(encoded, "base64").toString())?.[1] ?? "";
    if (!isSameSecret(password, secret)) return null;
    return { events: readEach(parseJson(body.toString()), record).map(toEvent) };
  };
}
