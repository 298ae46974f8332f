import { randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { DAY, iso } from "@/lib/base/clock";
import { RECIPIENT_KINDS } from "@/lib/policy/vocabulary";
import { byKind } from "../common/adapter";
import type { Acceptance, Account, FakeEvent, FakeEventKind } from "../fake/account";
import type { Refusal } from "../fake/send-handler";
import { addressing, pageAfter, retryAfterHeader, type WireFactory } from "../fake/wire";
import { SANDBOX_KEY } from "./adapter";

const file = z.object({ filename: z.string(), content: z.string(), mime: z.string().optional() });
const send = z.object({
  from: z.string(),
  to: z.union([z.string(), z.array(z.string())]),
  cc: z.array(z.string()).optional(),
  bcc: z.array(z.string()).optional(),
  subject: z.string(),
  html: z.string().optional(),
  text: z.string().optional(),
  attachments: z.array(file).optional(),
});
/** What the sandbox takes beyond Infrai's own fields. */
const sandboxSend = send.extend({
  attachments: z.array(file.extend({ content_id: z.string().optional() })).optional(),
  only_shown: z
    .array(z.object({ kind: z.enum(RECIPIENT_KINDS), name: z.string().nullable(), address: z.string() }))
    .optional(),
  reply_to: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
});

const ERRORS: Partial<Record<Refusal, [status: number, code: string, message: string]>> = {
  throttle: [429, "RATE_LIMIT_USER", "Too many requests."],
  unavailable: [503, "VENDOR_DOWN", "No email vendor is available."],
  error: [500, "UNKNOWN_ERROR", "Something went wrong."],
  auth: [401, "UNAUTHORIZED", "The key is missing or wrong."],
  unverified_sender: [403, "SENDER_NOT_VERIFIED", "The sender's domain is not verified."],
  account: [402, "INSUFFICIENT_CREDIT", "The wallet cannot pay for this call."],
  key_conflict: [409, "IDEMPOTENCY_CONFLICT", "This key was used with other parameters."],
};

/** Infrai has no known event for an acceptance or a delay, and does not say how hard a bounce is. */
const EVENT_TYPES: Partial<Record<FakeEventKind, string>> = {
  delivered: "delivered",
  bounced: "bounced",
  soft_bounced: "bounced",
  dropped: "bounced",
  complained: "complained",
  novel: "pondered",
};

const metadata = (): object => ({ request_id: randomUUID(), vendor: "resend" });
const envelope = (data: unknown): object => ({ ok: true, data, error: null, metadata: metadata() });

function list<Item>(c: Context, all: Item[], idOf: (item: Item) => string, show: (item: Item) => object): Response {
  const { items, next } = pageAfter(all, idOf, c.req.query("cursor"), Number(c.req.query("limit") ?? 50));
  return c.json(envelope({ items: items.map(show), next_cursor: next }));
}

function showEvent({ kind, mail, recipient, at, diagnostic }: FakeEvent): object {
  // No diagnostic is documented, so only an echoing fake gives one.
  const reason = diagnostic.includes(recipient) ? diagnostic : undefined;
  return { type: EVENT_TYPES[kind], recipient, created_at: iso(at), message_id: mail.id, reason };
}

function showMail({ id, recipients, subject, at }: Acceptance): object {
  const to = byKind(recipients, ({ address }) => address).to;
  return {
    message_id: id,
    state: "queued",
    to: to?.length === 1 ? to[0] : to,
    subject,
    vendor: "resend",
    created_at: iso(at),
  };
}

function routesOf(account: Account): Hono {
  const { suppressions } = account;
  return new Hono()
    .get("/v1/email/event/list", (c) => {
      const id = c.req.query("message_id");
      const mail = account.accepted.get(id ?? "");
      const events = id && !mail ? [] : account.events(mail).filter(({ kind }) => EVENT_TYPES[kind]);
      return list(c, events.reverse(), ({ serial }) => String(serial), showEvent);
    })
    .get("/v1/email/list", (c) => list(c, [...account.accepted.values()].reverse(), ({ id }) => id, showMail))
    .get("/v1/email/suppression/check/:email", (c) =>
      c.json(envelope({ suppressed: suppressions.has(c.req.param("email")) })),
    )
    .get("/v1/email/suppression/list", (c) =>
      list(
        c,
        suppressions.list(),
        ({ address }) => address,
        ({ address, reason }) => ({ email: address, reason }),
      ),
    )
    .delete("/v1/email/suppression/delete/:email", (c) =>
      c.json(envelope({ deleted: suppressions.delete(c.req.param("email")) })),
    )
    .get("/v1/discovery/email.send", (c) => c.json(envelope({ params: z.toJSONSchema(send) })));
}

export const infraiWire: WireFactory = (account, url) => ({
  deduplicationWindowMs: DAY,
  refusesAtOnce: [],
  newId: () => `em_${randomUUID()}`,
  settings: { type: "infrai", apiKey: SANDBOX_KEY, baseUrl: url },
  statesWaits: true,
  sendPath: "/v1/email/send",
  isAuthorized: ({ authorization }, path) =>
    authorization === `Bearer ${SANDBOX_KEY}` || path.startsWith("/v1/discovery/"),
  readSend(body, headers) {
    const { to, cc, bcc, only_shown, attachments, reply_to, ...mail } = sandboxSend.parse(JSON.parse(body.toString()));
    const files = attachments?.map(({ mime, content_id, ...one }) => ({
      ...one,
      contentType: mime,
      contentId: content_id,
    }));
    return {
      mail: {
        ...mail,
        ...addressing({ to: [to].flat(), cc, bcc }),
        onlyShown: only_shown,
        replyTo: reply_to,
        attachments: files,
      },
      key: headers["idempotency-key"]?.toString() ?? null,
      tag: null,
    };
  },
  accepted: (mail) => ({ status: 200, body: envelope(showMail(mail)) }),
  refused(why, { retryAfter, echo }) {
    const [status, code, message] = ERRORS[why] ?? [400, "INVALID_ARGUMENT", "The request is not valid."];
    const error = { code: why === "unavailable" && retryAfter ? "MAINTENANCE" : code, message: message + echo };
    const body = { ok: false, data: null, error, metadata: metadata() };
    return { status, body, headers: retryAfterHeader(retryAfter) };
  },
  routes: routesOf(account),
});
