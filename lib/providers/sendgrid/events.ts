import { createPublicKey, verify } from "node:crypto";
import { z } from "zod";
import type { Clock } from "@/lib/base/clock";
import { MINUTE, SECOND } from "@/lib/base/clock";
import { readBounce } from "@/lib/policy/bounce";
import type { EventType, Failure } from "@/lib/policy/vocabulary";
import type { WindowPage } from "@/lib/providers/common/sweep";
import { sweepFeed } from "@/lib/providers/common/sweep";
import { eventOf, readEach, TAG_NAME, table, time } from "../common/events";
import { maybe, parseJson, text } from "../common/json";
import type { Window } from "../common/sweep";
import type { Api } from "../http/api";
import type { Provider, ProviderEvent, RateLimiter, SentMail } from "../provider";

const event = z.object({
  event: z.string(),
  email: text,
  timestamp: time,
  sg_event_id: text,
  sg_message_id: text,
  type: text,
  status: text,
  reason: text,
  response: text,
  [TAG_NAME]: text,
});
type SendgridEvent = z.output<typeof event>;

const found = z.object({ messages: z.array(z.object({ sg_message_id: z.string(), sg_message_id_created_at: time })) });
const detail = z.object({ custom_args: maybe(z.object({ [TAG_NAME]: text })), events: z.array(event) });

const typeOf = table<EventType>({
  received: "accepted",
  processed: "accepted",
  delivered: "delivered",
  deferred: "deferred",
  bounce: "failed",
  dropped: "failed",
  spamreport: "complained",
  unsubscribe: "unsubscribed",
  group_unsubscribe: "unsubscribed",
});

function failureOf({ event, type = "bounce", status, reason = "" }: SendgridEvent): Failure | null {
  if (event !== "dropped") return type === "bounce" ? readBounce({ status, diagnostic: reason }) : "refused";
  if (/address|^invalid$/i.test(reason.trim())) return "provider_suppressed";
  return /quota/i.test(reason) ? "account" : "invalid_request";
}

/** An event's id is the `X-Message-Id` of the reply, and then the name of the server that handled it. */
const bareId = (id: string): string => id.replace(/\.(?:st)?(?:filter|recvd).*/, "");

/** An address is delivered to once, and the list tells of that with no event id. */
function identityOf({
  sg_event_id,
  sg_message_id,
  event,
  email,
  timestamp,
}: SendgridEvent): (string | number | undefined)[] {
  if (event === "delivered" && sg_message_id) return [bareId(sg_message_id), event, email?.toLowerCase()];
  return sg_event_id ? [sg_event_id] : [sg_message_id, event, email, timestamp];
}

function toEvent(one: SendgridEvent): ProviderEvent {
  return eventOf(identityOf(one), {
    type: typeOf(one.event),
    label: one.event,
    failure: failureOf(one),
    providerMessageId: one.sg_message_id && bareId(one.sg_message_id),
    tag: one[TAG_NAME],
    recipient: one.email,
    occurredAt: one.timestamp,
    diagnostic: one.reason ?? one.response,
  });
}

const CLOCK_SLACK_MS = 5 * MINUTE;
const MOST_CANDIDATES = 20;

const MOST_ROWS = 1000;

const timestamp = (at: number): string => `TIMESTAMP "${new Date(at).toISOString().replace(/\.\d+Z$/, "Z")}"`;

const listed = z.object({ messages: z.array(z.object({ sg_message_id: z.string(), to_email: text, status: text })) });

/**
 * The list has a status for each address, and no more, so only deliveries are read from it and the rest is asked about.
 * It has no pages: a stretch of time that fills the limit is halved. The cursor is the stretch to read next.
 */
async function deliveredIn(api: Api, { from, to, cursor }: Window, limiter: RateLimiter): Promise<WindowPage> {
  const last = to + SECOND;
  const [start = from, end = last] = cursor?.split(":").map(Number) ?? [];
  const query = `status IN ('delivered') AND sg_message_id_created_at >= ${timestamp(start)} AND sg_message_id_created_at < ${timestamp(end)}`;
  const { messages } = await api.call(
    { method: "POST", path: "/v3/logs", json: { query, limit: MOST_ROWS } },
    listed,
    limiter,
  );
  const events = messages
    .filter(({ status }) => status === "delivered")
    .map(({ sg_message_id, to_email }) => toEvent(event.parse({ event: "delivered", sg_message_id, email: to_email })));
  const length = end - start;
  if (messages.length >= MOST_ROWS && length > SECOND)
    return { events, next: `${start}:${start + Math.ceil(length / 2)}` };
  return { events, next: end < last ? `${end}:${Math.min(last, end + length)}` : null };
}

/** Email Logs can look up neither our tag nor the id in the reply, so both lookups start from the recipient. */
export function sendgridLogs(api: Api, clock: Clock): Required<Pick<Provider, "readFeed" | "eventsOf" | "search">> {
  async function idsOfMailTo({ to, since }: SentMail, limiter: RateLimiter): Promise<string[]> {
    // An address may hold an apostrophe, but never a double quote.
    const address = to.includes("'") ? `"${to}"` : `'${to}'`;
    const json = {
      query: `to_email = ${address} AND sg_message_id_created_at >= ${timestamp(since - CLOCK_SLACK_MS)}`,
      limit: MOST_ROWS,
    };
    const { messages } = await api.call({ method: "POST", path: "/v3/logs", json }, found, limiter);
    const distance = ({ sg_message_id_created_at: at = 0 }: (typeof messages)[number]): number => Math.abs(at - since);
    return messages.sort((a, b) => distance(a) - distance(b)).map(({ sg_message_id }) => sg_message_id);
  }

  async function eventsUnder(id: string, limiter: RateLimiter): Promise<ProviderEvent[]> {
    const mail = await api.find({ path: `/v3/logs/${encodeURIComponent(id)}` }, detail, limiter);
    const tag = mail?.custom_args?.[TAG_NAME];
    return mail?.events.map((one) => toEvent({ ...one, sg_message_id: id, [TAG_NAME]: tag })) ?? [];
  }

  return {
    readFeed: (start, limiter) => sweepFeed(start, clock.now(), (window) => deliveredIn(api, window, limiter)),
    async eventsOf(providerMessageId, limiter, send) {
      const events: ProviderEvent[] = [];
      // Each address has an entry of its own, whose id starts with the mail's.
      for (const to of send ? [send.to, ...(send.copies ?? [])] : [""]) {
        const ids = send ? await idsOfMailTo({ ...send, to }, limiter) : [providerMessageId];
        const id = ids.find((full) => `${full}.`.startsWith(`${providerMessageId}.`));
        if (id) events.push(...(await eventsUnder(id, limiter)));
      }
      return events.map((one) => ({ ...one, providerMessageId }));
    },

    async search(send, limiter) {
      for (const id of (await idsOfMailTo(send, limiter)).slice(0, MOST_CANDIDATES)) {
        const events = await eventsUnder(id, limiter);
        if (events[0]?.tag === send.tag) return events;
      }
      return [];
    },
  };
}

export function sendgridWebhook(publicKey: string): Provider["readWebhook"] {
  const key = createPublicKey({ key: Buffer.from(publicKey, "base64"), format: "der", type: "spki" });
  return async ({ headers, body }) => {
    const timestamp = headers.get("x-twilio-email-event-webhook-timestamp") ?? "";
    const signature = Buffer.from(headers.get("x-twilio-email-event-webhook-signature") ?? "", "base64");
    if (!verify("sha256", Buffer.concat([Buffer.from(timestamp), body]), key, signature)) return null;
    return { events: readEach(parseJson(body.toString()), event).map(toEvent) };
  };
}
