import { randomBytes } from "node:crypto";
import { Hono } from "hono";
import { z } from "zod";
import { DAY, iso } from "@/lib/base/clock";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { TAG_NAME } from "../common/events";
import type { Account, FakeEvent, FakeEventKind } from "../fake/account";
import type { Refusal, Submission } from "../fake/send-handler";
import { addressing, codesOf, headersFrom, pageAfter, pushed, unixSeconds, type WireFactory } from "../fake/wire";
import { mailgunSignature } from "./events";

const API_KEY = "fake-mailgun-key";
const WEBHOOK_SECRET = "fake-mailgun-signing-key";
const RETENTION_MS = 3 * DAY;
const DOMAIN = "mg.example.com";

const ERRORS: Partial<Record<Refusal, [status: number, message: string]>> = {
  throttle: [429, `Domain ${DOMAIN} is not allowed to send: account-requests-per-sec limit exceeded`],
  unavailable: [503, "Service unavailable"],
  error: [500, "Internal server error"],
  unverified_sender: [
    403,
    `Domain ${DOMAIN} is not allowed to send: The domain is unverified and requires DNS configuration`,
  ],
  account: [403, `Domain ${DOMAIN} is not allowed to send: Free accounts are for test purposes only`],
};

const EVENTS: Record<FakeEventKind, { event: string; severity?: string; reason?: string }> = {
  accepted: { event: "accepted" },
  delivered: { event: "delivered" },
  deferred: { event: "failed", severity: "temporary", reason: "generic" },
  bounced: { event: "failed", severity: "permanent", reason: "bounce" },
  soft_bounced: { event: "failed", severity: "permanent", reason: "generic" },
  dropped: { event: "failed", severity: "permanent", reason: "suppress-bounce" },
  complained: { event: "complained" },
  novel: { event: "pondered" },
};

const LISTS: Record<string, SuppressionReason> = {
  bounces: "invalid_recipient",
  complaints: "complaint",
  unsubscribes: "unsubscribe",
};

const fields = z.object({
  from: z.string(),
  to: z.string(),
  subject: z.string(),
  text: z.string().optional(),
  html: z.string().optional(),
});

async function readForm(form: FormData): Promise<Submission> {
  const under = (prefix: string): [string, string][] =>
    [...form].filter(([name]) => name.startsWith(prefix)).map(([name, value]) => [name.slice(2), String(value)]);
  const { "Reply-To": replyTo, ...headers } = headersFrom(under("h:"));
  const { [TAG_NAME]: tag = null, ...tags } = Object.fromEntries(under("v:"));
  const [to, cc, bcc] = ["to", "cc", "bcc"].map((kind) => form.getAll(kind).map(String));
  const attachments = [];
  for (const [field, file] of form) {
    if (typeof file === "string") continue;
    const content = Buffer.from(await file.arrayBuffer()).toString("base64");
    attachments.push({
      filename: file.name,
      content,
      contentType: file.type,
      contentId: field === "inline" ? file.name : undefined,
    });
  }
  const mail = {
    ...fields.parse(Object.fromEntries(form)),
    ...addressing({ to, cc, bcc }),
    replyTo: replyTo?.toString(),
    headers,
    attachments,
    tags,
  };
  return { mail, key: null, tag };
}

function showEvent({ serial, kind, mail, recipient, diagnostic }: FakeEvent): object {
  const { smtp, status } = codesOf(diagnostic);
  return {
    id: `event-${serial}`,
    ...EVENTS[kind],
    recipient,
    message: { headers: { "message-id": mail.id } },
    "delivery-status": diagnostic ? { code: smtp, "enhanced-code": status, message: diagnostic } : null,
  };
}

const asEvent = (event: FakeEvent): object => ({
  ...showEvent(event),
  timestamp: event.at / 1000,
  "user-variables": { [TAG_NAME]: event.mail.tag },
});

const asLogLine = (event: FakeEvent): object => ({
  ...showEvent(event),
  "@timestamp": iso(event.at),
  "user-variables": JSON.stringify({ [TAG_NAME]: event.mail.tag }),
});

function routesOf(account: Account, url: string): Hono {
  const { suppressions } = account;
  type LogQuery = { start: string; end: string; pagination: { limit: number; token?: string } };
  return new Hono()
    .get(`/v4/domains/${DOMAIN}`, (c) => c.json({ domain: { name: DOMAIN, state: "active" } }))
    .post("/v1/analytics/logs", async (c) => {
      const { start, end, pagination } = await c.req.json<LogQuery>();
      if (Date.parse(start) < account.clock.now() - RETENTION_MS)
        return c.json({ message: "start is out of range" }, 400);
      const events = account.events().filter(({ at }) => at >= Date.parse(start) && at <= Date.parse(end));
      const limit = Math.min(pagination.limit, 100);
      const { items, next } = pageAfter(events, ({ serial }) => String(serial), pagination.token, limit);
      return c.json({ items: items.map(asLogLine), pagination: { next: next ?? undefined } });
    })
    .get(`/v3/${DOMAIN}/events`, (c) => {
      const { recipient, begin } = c.req.query();
      const events = account.events().filter((one) => one.recipient === recipient && one.at >= Number(begin) * 1000);
      return c.json({ items: events.slice(0, 300).map(asEvent), paging: { next: `${url}/v3/${DOMAIN}/events/end` } });
    })
    .get(`/v3/${DOMAIN}/:list`, (c) => {
      const all = suppressions.list().filter(({ reason }) => reason === LISTS[c.req.param("list")]);
      const { limit = "100", address: after } = c.req.query();
      const items = pageAfter(all, ({ address }) => address, after, Number(limit)).items.map(({ address }) => ({
        address,
      }));
      const query = new URLSearchParams({ page: "next", address: items.at(-1)?.address ?? "", limit });
      return c.json({ items, paging: { next: `${url}${c.req.path}?${query}` } });
    })
    .on(["GET", "DELETE"], `/v3/${DOMAIN}/:list/:address`, (c) => {
      const { list, address } = c.req.param();
      if (suppressions.get(address)?.reason !== LISTS[list]) return c.json({ message: "Address not found" }, 404);
      if (c.req.method === "DELETE") suppressions.delete(address);
      return c.json({ address });
    });
}

export const mailgunWire: WireFactory = (account, url) => ({
  deduplicationWindowMs: null,
  refusesAtOnce: [],
  newId: () => `${randomBytes(12).toString("hex")}@${DOMAIN}`,
  settings: { type: "mailgun", apiKey: API_KEY, domain: DOMAIN, baseUrl: url, webhookSecret: WEBHOOK_SECRET },
  statesWaits: true,
  sendPath: `/v3/${DOMAIN}/messages`,
  isAuthorized: ({ authorization }) => authorization === `Basic ${Buffer.from(`api:${API_KEY}`).toString("base64")}`,
  async readSend(body, { "content-type": type = "" }) {
    return readForm(await new Response(new Uint8Array(body), { headers: { "content-type": type } }).formData());
  },
  accepted: ({ id }) => ({ status: 200, body: { id: `<${id}>`, message: "Queued. Thank you." } }),
  refused(why, { retryAfter = "", waitSeconds, echo }) {
    if (why === "auth") return { status: 401, body: "Forbidden" };
    if (why === "throttle" && retryAfter.endsWith(" GMT")) {
      const message = `recipient limit exceeded, try again after ${retryAfter.replace("GMT", "UTC")}${echo}`;
      return { status: 420, body: { message } };
    }
    const [status, message] = ERRORS[why] ?? [400, "The request is not valid"];
    const wait = why === "throttle" && retryAfter ? `, try again after ${waitSeconds ?? retryAfter} seconds` : "";
    return { status, body: { message: message + wait + echo } };
  },
  routes: routesOf(account, url),
  webhook(event, edit) {
    const [timestamp, token] = [String(unixSeconds(account.clock.now())), randomBytes(25).toString("hex")];
    const signature = { timestamp, token, signature: mailgunSignature(WEBHOOK_SECRET, timestamp, token) };
    return pushed(JSON.stringify({ signature, "event-data": edit(asEvent(event)) }));
  },
});
