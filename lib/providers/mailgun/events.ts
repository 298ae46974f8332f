import { createHmac } from "node:crypto";
import { z } from "zod";
import { type Clock, DAY, MINUTE, SECOND } from "@/lib/base/clock";
import { readBounce } from "@/lib/policy/bounce";
import type { EventType, Failure } from "@/lib/policy/vocabulary";
import { eventOf, readEach, TAG_NAME, table, temporary, time } from "../common/events";
import { lenient, maybe, parseJson, text } from "../common/json";
import { isSameSecret } from "../common/signatures";
import { sweepFeed, type Window, type WindowPage } from "../common/sweep";
import type { Api } from "../http/api";
import type { Provider, ProviderEvent, RateLimiter } from "../provider";
import { bareId } from "./reply";

/** Logs gives our variables as JSON text; Events and webhooks, as an object. */
const variables = z.preprocess(
  (value) => (typeof value === "string" ? parseJson(value) : value),
  z.object({ [TAG_NAME]: text }),
);
const event = z.object({
  id: text,
  event: z.string(),
  timestamp: time,
  "@timestamp": time,
  recipient: text,
  severity: text,
  reason: text,
  reject: maybe(z.object({ reason: text })),
  message: maybe(z.object({ headers: z.object({ "message-id": text }) })),
  "user-variables": maybe(variables),
  "delivery-status": maybe(z.object({ code: text, "enhanced-code": text, message: text, description: text })),
});
type MailgunEvent = z.output<typeof event>;

const page = z.object({ items: z.array(event).nullable(), pagination: maybe(z.object({ next: text })) });

const typeOf = table<EventType>({
  accepted: "accepted",
  delivered: "delivered",
  failed: "failed",
  rejected: "failed",
  complained: "complained",
  unsubscribed: "unsubscribed",
});

/** `permanent` says that Mailgun has stopped trying, not that the address is bad. */
function failureOf({ event, reason = "", "delivery-status": status }: MailgunEvent): Failure | null {
  if (reason.startsWith("suppress-")) return "provider_suppressed";
  if (event === "rejected" || ["old", "espblock", "blacklisted", "greylisted"].includes(reason)) return "refused";
  // Mailgun has codes of its own, 49x and 6xx, which are not SMTP's.
  const smtp = /^[45][0-5]\d$/.test(status?.code ?? "") ? status?.code : null;
  const diagnostic = status?.message ?? status?.description;
  const verdict = readBounce({ smtp, status: status?.["enhanced-code"], diagnostic });
  return verdict ?? (reason === "bounce" || reason === "hardfail" ? null : "refused");
}

/** Some failures come with no severity. The code then tells, unless the reason says that Mailgun has given up. */
function severityOf({ severity, reason = "", "delivery-status": status }: MailgunEvent): string | undefined {
  if (severity) return severity;
  if (/^(old|bounce|hardfail|suppress-)/.test(reason)) return "permanent";
  const code = status?.code ?? status?.["enhanced-code"] ?? status?.message ?? "";
  if (code.startsWith("4")) return "temporary";
  return /^[56]/.test(code) ? "permanent" : undefined;
}

function toEvent(one: MailgunEvent): ProviderEvent {
  const at = one["@timestamp"] ?? one.timestamp;
  const id = one.message?.headers["message-id"];
  const status = one["delivery-status"];
  const severity = one.event === "failed" ? severityOf(one) : "permanent";
  const serverSaid = status?.message ?? status?.description;
  // An event's id is unique only within its day.
  return eventOf(one.id ? [one.id, Math.floor((at ?? 0) / DAY)] : [id, one.event, one.recipient, at], {
    type: severity === "temporary" ? "deferred" : typeOf(one.event),
    label: one.event,
    failure: failureOf(one),
    caveat: severity ? undefined : temporary(serverSaid),
    providerMessageId: id && bareId(id),
    tag: one["user-variables"]?.[TAG_NAME],
    recipient: one.recipient,
    occurredAt: at,
    diagnostic: serverSaid ?? one.reject?.reason ?? one.reason,
  });
}

/** How long Mailgun keeps logs depends on the plan, and no route tells. */
const RETENTIONS_MS = [30, 15, 7, 5, 3, 2, 1].map((days) => days * DAY);

const rfc2822 = (at: number): string => new Date(at).toUTCString().replace("GMT", "-0000");

async function readLogs(
  api: Api,
  domain: string,
  { from, to, cursor }: Window,
  limiter: RateLimiter,
): Promise<WindowPage> {
  const json = {
    start: rfc2822(from),
    end: rfc2822(to + SECOND),
    events: ["accepted", "delivered", "failed", "rejected", "complained", "unsubscribed"],
    filter: { AND: [{ attribute: "domain", comparator: "=", values: [{ label: domain, value: domain }] }] },
    pagination: { sort: "timestamp:asc", limit: 100, token: cursor ?? undefined },
  };
  const { items, pagination } = await api.call({ method: "POST", path: "/v1/analytics/logs", json }, page, limiter);
  return { events: items?.map(toEvent) ?? [], next: items?.length ? (pagination?.next ?? null) : null };
}

export function mailgunEvents(api: Api, domain: string, clock: Clock): Required<Pick<Provider, "readFeed" | "search">> {
  return {
    readFeed: (start, limiter) =>
      sweepFeed(start, clock.now(), (window) => readLogs(api, domain, window, limiter), RETENTIONS_MS),

    // Only the older Events route is documented to filter by recipient. If it goes, the feed still finds the tag.
    async search({ tag, to, since }, limiter) {
      const query = { recipient: to, begin: Math.floor((since - 5 * MINUTE) / SECOND), ascending: "yes", limit: 300 };
      const isGone = ({ status }: { status: number }): boolean => status === 404 || status === 410;
      const found = await api.find({ path: `/v3/${domain}/events`, query }, page, limiter, isGone);
      return found?.items?.map(toEvent).filter((one) => one.tag === tag) ?? [];
    },
  };
}

const readPush = lenient({
  signature: z.object({ timestamp: text, token: z.string(), signature: z.string() }),
  "event-data": z.unknown(),
});

export const mailgunSignature = (secret: string, timestamp: string, token: string): string =>
  createHmac("sha256", secret)
    .update(timestamp + token)
    .digest("hex");

/** The signature covers only a time and a token, so the caller ties each token to the first event seen with it. */
export function mailgunWebhook(secret: string): Provider["readWebhook"] {
  return async ({ body }) => {
    const { signature: block, "event-data": data } = readPush(body.toString());
    if (!block?.timestamp) return null;
    if (!isSameSecret(block.signature, mailgunSignature(secret, block.timestamp, block.token))) return null;
    // The signature stands for the token: moving digits from the time into the token would give a new one.
    return { events: readEach(data, event).map(toEvent), nonce: block.signature };
  };
}
