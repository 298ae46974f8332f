import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { addressParser } from "postal-mime";
import { z } from "zod";
import { formatSender } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { TAG_NAME } from "../common/events";
import type { Acceptance, Account, FakeEvent, FakeEventKind, FakeSuppression } from "../fake/account";
import type { Refusal, Submission } from "../fake/send-handler";
import { addressing, headersFrom, pushed, type WireFactory } from "../fake/wire";
import { eastern } from "./events";

const TOKEN = "fake-postmark-token";
const WEBHOOK_SECRET = "fake-postmark-password";

const list = z
  .string()
  .transform((text) => addressParser(text).map(({ name, address = "" }) => formatSender({ name, address })));
const send = z.object({
  From: z.string(),
  To: list,
  Cc: list.optional(),
  Bcc: list.optional(),
  ReplyTo: z.string().optional(),
  Subject: z.string(),
  HtmlBody: z.string().optional(),
  TextBody: z.string().optional(),
  Headers: z.array(z.object({ Name: z.string(), Value: z.string() })).default([]),
  Attachments: z
    .array(
      z.object({
        Name: z.string().refine((name) => !/\.(bin|exe|bat|com|vbs|msi)$/i.test(name), "Forbidden attachment type."),
        Content: z.string(),
        ContentType: z.string(),
        ContentID: z.string().startsWith("cid:").optional(),
      }),
    )
    .default([]),
  Metadata: z.record(z.string().max(20), z.string().max(80)).refine((all) => Object.keys(all).length <= 10),
});

function readSend(body: Buffer): Submission {
  const sent = send.parse(JSON.parse(body.toString()));
  const { [TAG_NAME]: tag = null, ...tags } = sent.Metadata;
  const mail = {
    from: sent.From,
    ...addressing({ to: sent.To, cc: sent.Cc, bcc: sent.Bcc }),
    tags,
    replyTo: sent.ReplyTo,
    subject: sent.Subject,
    html: sent.HtmlBody,
    text: sent.TextBody,
    headers: headersFrom(sent.Headers.map(({ Name, Value }) => [Name, Value])),
    attachments: sent.Attachments.map((file) => ({
      filename: file.Name,
      content: file.Content,
      contentType: file.ContentType,
      contentId: file.ContentID?.slice("cid:".length),
    })),
  };
  return { mail, key: null, tag };
}

const ERRORS: Partial<Record<Refusal, [status: number, code: number, message: string]>> = {
  throttle: [429, 429, "Rate limit exceeded."],
  unavailable: [503, 100, "The API is offline for maintenance."],
  error: [500, 101, "Internal error."],
  auth: [401, 10, "The server token is missing or wrong."],
  unverified_sender: [422, 400, "The 'From' address you supplied is not a Sender Signature on your account."],
  account: [422, 413, "This account may not send."],
  suppressed: [422, 406, "The recipient has been marked as inactive."],
};

const BOUNCE_TYPES: Partial<Record<FakeEventKind, string>> = {
  bounced: "HardBounce",
  soft_bounced: "SoftBounce",
  deferred: "Transient",
  complained: "SpamComplaint",
  novel: "Pondered",
};

const MESSAGE_EVENTS: Partial<Record<FakeEventKind, string>> = {
  delivered: "Delivered",
  bounced: "Bounced",
  soft_bounced: "Bounced",
  deferred: "Transient",
  novel: "Pondered",
};

const partlySent = (inactive: string[]): string =>
  `Message OK, but will not deliver to these inactive addresses: ${inactive.join(", ").toLowerCase()}. Inactive recipients are ones that have generated a hard bounce or a spam complaint.`;

const showMail = ({ id, tag, at }: Acceptance): object => ({
  MessageID: id,
  Status: "Sent",
  ReceivedAt: iso(at),
  Metadata: { [TAG_NAME]: tag },
});

const showBounce = ({ serial, kind, mail, recipient, at, diagnostic }: FakeEvent): object => ({
  ID: serial,
  Type: BOUNCE_TYPES[kind],
  MessageID: mail.id,
  Email: recipient,
  BouncedAt: iso(at),
  Details: diagnostic,
});

function showSuppression({ address, reason }: FakeSuppression): object {
  const manual = reason === "complaint" ? "SpamComplaint" : "ManualSuppression";
  return {
    EmailAddress: address,
    SuppressionReason: reason === "invalid_recipient" ? "HardBounce" : manual,
    Origin: reason === "manual" ? "Customer" : "Recipient",
  };
}

function routesOf(account: Account): Hono {
  const { suppressions } = account;
  return new Hono()
    .get("/server", (c) => c.json({ TrackOpens: false, TrackLinks: "None" }))
    .get("/bounces", (c) => {
      const { messageID, fromdate = "", todate = "9", count, offset } = c.req.query();
      const end = Number(offset) + Number(count);
      if (!(end <= 10_000)) return c.json({ ErrorCode: 700, Message: "count and offset may not pass 10,000." }, 422);
      const all = account
        .events()
        .filter(({ kind, mail }) => BOUNCE_TYPES[kind] && mail.id === (messageID ?? mail.id))
        .filter(({ at }) => eastern(at) >= fromdate && eastern(at) <= todate);
      return c.json({ TotalCount: all.length, Bounces: all.reverse().slice(Number(offset), end).map(showBounce) });
    })
    .get("/messages/outbound", (c) => {
      const found = account.indexed().filter(({ tag }) => tag === c.req.query(`metadata_${TAG_NAME}`));
      return c.json({ TotalCount: found.length, Messages: found.map(showMail) });
    })
    .get("/messages/outbound/:id/details", (c) => {
      const mail = account.accepted.get(c.req.param("id"));
      if (!mail) return c.json({ ErrorCode: 701, Message: "This message was not found." }, 422);
      const MessageEvents = account
        .events(mail)
        .map(({ kind, recipient, at }) => ({ Type: MESSAGE_EVENTS[kind], Recipient: recipient, ReceivedAt: iso(at) }));
      return c.json({ ...showMail(mail), MessageEvents: MessageEvents.filter(({ Type }) => Type) });
    })
    .get("/message-streams/outbound/suppressions/dump", (c) => {
      const part = c.req.query("EmailAddress")?.toLowerCase() ?? "";
      const found = suppressions.list().filter(({ address }) => address.toLowerCase().includes(part));
      return c.json({ Suppressions: found.map(showSuppression) });
    })
    .post("/message-streams/outbound/suppressions/delete", async (c) => {
      const [{ EmailAddress }] = (await c.req.json<{ Suppressions: [{ EmailAddress: string }] }>()).Suppressions;
      if (suppressions.get(EmailAddress)?.reason === "complaint") {
        return c.json({
          Suppressions: [{ EmailAddress, Status: "Failed", Message: "A complaint cannot be deleted." }],
        });
      }
      suppressions.delete(EmailAddress);
      return c.json({ Suppressions: [{ EmailAddress, Status: "Deleted", Message: null }] });
    });
}

export const postmarkWire: WireFactory = (account, url) => ({
  deduplicationWindowMs: null,
  refusesAtOnce: ["suppressed"],
  newId: () => randomUUID(),
  settings: { type: "postmark", apiKey: TOKEN, baseUrl: url, webhookSecret: WEBHOOK_SECRET },
  statesWaits: false,
  sendPath: "/email",
  isAuthorized: (headers) => headers["x-postmark-server-token"] === TOKEN,
  readSend,
  accepted: ({ id, to, at }, dropped) => ({
    status: 200,
    body: {
      To: to,
      SubmittedAt: iso(at),
      MessageID: id,
      ErrorCode: 0,
      Message: dropped.length > 0 ? partlySent(dropped) : "OK",
    },
  }),
  refused(why, { echo }) {
    const [status, ErrorCode, message] = ERRORS[why] ?? [422, 300, "Invalid email request."];
    return { status, body: { ErrorCode, Message: message + echo } };
  },
  routes: routesOf(account),
  webhook(event, edit) {
    const { kind, mail, recipient, at, diagnostic } = event;
    if (kind !== "delivered" && !BOUNCE_TYPES[kind]) throw new Error(`Postmark has no webhook for "${kind}".`);
    const record =
      kind === "delivered"
        ? {
            RecordType: "Delivery",
            MessageID: mail.id,
            Recipient: recipient,
            DeliveredAt: iso(at),
            Details: diagnostic,
          }
        : { RecordType: kind === "complained" ? "SpamComplaint" : "Bounce", ...showBounce(event) };
    const authorization = `Basic ${Buffer.from(`postmark:${WEBHOOK_SECRET}`).toString("base64")}`;
    return pushed(JSON.stringify(edit({ ...record, Metadata: { [TAG_NAME]: mail.tag } })), { authorization });
  },
});
