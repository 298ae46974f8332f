import { randomUUID } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { type Context, Hono } from "hono";
import { Webhook } from "standardwebhooks";
import { z } from "zod";
import { formatSender } from "@/lib/base/address";
import { DAY, iso } from "@/lib/base/clock";
import { byKind } from "../common/adapter";
import { TAG_NAME } from "../common/events";
import type { Acceptance, Account, FakeEvent, FakeEventKind, FakeSuppression } from "../fake/account";
import type { Refusal, Submission } from "../fake/send-handler";
import { addressing, pageAfter, pushed, retryAfterHeader, unixSeconds, type WireFactory } from "../fake/wire";

const API_KEY = "re_fake_key";
const WEBHOOK_SECRET = `whsec_${Buffer.from("a fake resend signing key").toString("base64")}`;

const tagText = z.string().regex(/^[\w-]{1,256}$/);
const send = z.object({
  from: z.string(),
  to: z.array(z.string()).min(1),
  cc: z.array(z.string()).optional(),
  bcc: z.array(z.string()).optional(),
  reply_to: z.union([z.string(), z.array(z.string()).transform((all) => all.join(", "))]).optional(),
  subject: z.string(),
  html: z.string().optional(),
  text: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  attachments: z
    .array(
      z.object({
        filename: z.string(),
        content: z.string(),
        content_type: z.string().optional(),
        content_id: z.string().max(127).optional(),
      }),
    )
    .optional(),
  tags: z.array(z.object({ name: tagText, value: tagText })),
});

const ERRORS: Partial<Record<Refusal, [status: number, name: string, message: string]>> = {
  throttle: [429, "rate_limit_exceeded", "Too many requests."],
  unavailable: [503, "service_unavailable", "The API is unavailable."],
  error: [500, "application_error", "An unexpected error occurred."],
  auth: [401, "validation_error", "API key is invalid"],
  unverified_sender: [403, "validation_error", "The domain is not verified. Please, add and verify your domain."],
  account: [429, "daily_quota_exceeded", "You have reached your daily quota."],
  key_conflict: [409, "invalid_idempotent_request", "This key was used with another body."],
};

const LABELS: Record<FakeEventKind, string> = {
  accepted: "sent",
  delivered: "delivered",
  deferred: "delivery_delayed",
  bounced: "bounced",
  soft_bounced: "bounced",
  dropped: "suppressed",
  complained: "complained",
  novel: "pondered",
};

const notFound = (c: Context): Response => c.json({ statusCode: 404, name: "not_found", message: "Not found" }, 404);

function list(c: Context, all: { id: string }[]): Response {
  const { items, next } = pageAfter(all, ({ id }) => id, c.req.query("after"), Number(c.req.query("limit") ?? 20));
  return c.json({ object: "list", has_more: next !== null, data: items });
}

const showSuppression = ({ address, reason }: FakeSuppression): { id: string; email: string; origin: string } => ({
  id: Buffer.from(address).toString("hex"),
  email: address,
  origin: { invalid_recipient: "bounce", complaint: "complaint", unsubscribe: "manual", manual: "manual" }[reason],
});

function routesOf(account: Account): Hono {
  const { suppressions } = account;
  const domain = { id: "domain-1", name: "example.com", status: "verified" };
  const showMail = (mail: Acceptance): { id: string; [field: string]: unknown } => ({
    id: mail.id,
    cc: null,
    bcc: null,
    ...byKind(mail.recipients, formatSender),
    subject: mail.subject,
    created_at: iso(mail.at).replace("T", " ").replace("Z", "+00"),
    last_event: LABELS[account.events(mail).at(-1)?.kind ?? "accepted"],
  });
  return new Hono()
    .get("/domains", (c) => list(c, [domain]))
    .get("/domains/:id", (c) => c.json({ ...domain, open_tracking: false, click_tracking: false }))
    .get("/emails", (c) => list(c, account.indexed().map(showMail)))
    .get("/emails/:id", (c) => {
      const mail = account.accepted.get(c.req.param("id"));
      return mail ? c.json({ ...showMail(mail), tags: [{ name: TAG_NAME, value: mail.tag }] }) : notFound(c);
    })
    .get("/suppressions", (c) => list(c, suppressions.list().map(showSuppression)))
    .get("/suppressions/:email", (c) => {
      const entry = suppressions.get(c.req.param("email"));
      return entry ? c.json(showSuppression(entry)) : notFound(c);
    })
    .delete("/suppressions/:email", (c) =>
      suppressions.delete(c.req.param("email")) ? c.json({ deleted: true }) : notFound(c),
    );
}

function showPush({ kind, mail, recipient, at, diagnostic }: FakeEvent): object {
  const type = kind === "bounced" ? "Permanent" : "Transient";
  const bounce =
    LABELS[kind] === "bounced"
      ? { type, subType: "General", diagnosticCode: diagnostic ? [diagnostic] : undefined }
      : undefined;
  const data = { email_id: mail.id, to: [recipient], tags: { [TAG_NAME]: mail.tag }, bounce };
  return { type: `email.${LABELS[kind]}`, created_at: iso(at), data };
}

const batch = z
  .array(z.looseObject({ attachments: z.undefined().optional() }))
  .min(1)
  .max(100);

function readItem(item: unknown, headers: IncomingHttpHeaders): Submission {
  const { to, cc, bcc, reply_to, attachments, tags, ...rest } = send.parse(item);
  const files = attachments?.map(({ content_type, content_id, ...file }) => ({
    ...file,
    contentType: content_type,
    contentId: content_id,
  }));
  const { [TAG_NAME]: tag = null, ...own } = Object.fromEntries(tags.map(({ name, value }) => [name, value]));
  return {
    mail: { ...rest, ...addressing({ to, cc, bcc }), replyTo: reply_to, attachments: files, tags: own },
    key: headers["idempotency-key"]?.toString() ?? null,
    tag,
  };
}

export const resendWire: WireFactory = (account, url) => ({
  deduplicationWindowMs: DAY,
  refusesAtOnce: [],
  newId: () => randomUUID(),
  settings: { type: "resend", apiKey: API_KEY, baseUrl: url, webhookSecret: WEBHOOK_SECRET },
  statesWaits: true,
  sendPath: "/emails",
  isAuthorized: (headers) => headers.authorization === `Bearer ${API_KEY}` && Boolean(headers["user-agent"]),
  readSend: (body, headers) => readItem(JSON.parse(body.toString()), headers),
  batch: {
    path: "/emails/batch",
    read: (body, headers) =>
      batch
        .parse(JSON.parse(body.toString()))
        .map((item) => ({ submission: readItem(item, headers), bytes: JSON.stringify(item) })),
    answered(mails) {
      const errors = mails.flatMap((mail, index) => (mail ? [] : { index, message: "The request is not valid." }));
      return { status: 200, body: { data: mails.flatMap((mail) => (mail ? { id: mail.id } : [])), errors } };
    },
  },
  limitHeaders: (perSecond) => ({ "ratelimit-limit": String(perSecond) }),
  accepted: ({ id }) => ({ status: 200, body: { id } }),
  refused(why, { retryAfter, waitSeconds, echo }) {
    const [status, name, message] = ERRORS[why] ?? [422, "missing_required_field", "The request is not valid."];
    // Resend gives waits in seconds only.
    const headers = retryAfterHeader(waitSeconds?.toString() ?? retryAfter);
    return { status, body: { statusCode: status, name, message: message + echo }, headers };
  },
  routes: routesOf(account),
  webhook(event, edit) {
    const [id, body, now] = [`msg_${event.serial}`, JSON.stringify(edit(showPush(event))), account.clock.now()];
    const signature = new Webhook(WEBHOOK_SECRET).sign(id, new Date(now), body);
    return pushed(body, { "svix-id": id, "svix-timestamp": String(unixSeconds(now)), "svix-signature": signature });
  },
});
