import { generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { formatSender } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { TAG_NAME } from "../common/events";
import type { Acceptance, Account, FakeEvent, FakeEventKind } from "../fake/account";
import type { Refusal } from "../fake/send-handler";
import { addressing, codesOf, pushed, unixSeconds, type WireFactory } from "../fake/wire";
import { TAG_PREFIX } from "./adapter";

const API_KEY = "SG.fake-key";

const party = z
  .object({ email: z.string(), name: z.string().optional() })
  .transform(({ email, name = null }) => formatSender({ name, address: email }));
const send = z.object({
  personalizations: z.tuple([
    z.object({
      to: z.array(party).min(1),
      cc: z.array(party).min(1).optional(),
      bcc: z.array(party).min(1).optional(),
      custom_args: z.record(z.string(), z.string()),
    }),
  ]),
  from: party,
  reply_to: party.optional(),
  reply_to_list: z.array(party).optional(),
  subject: z.string(),
  content: z.array(z.object({ type: z.string(), value: z.string() })),
  headers: z.record(z.string(), z.string()).optional(),
  attachments: z
    .array(
      z.object({
        filename: z.string(),
        content: z.string().min(1),
        type: z
          .string()
          .regex(
            /^([^;\r\n]+|text\/calendar; ?method=\w+)$/,
            "The attachment type cannot contain ';', or CRLF characters.",
          )
          .optional(),
        disposition: z.string().optional(),
        content_id: z.string().optional(),
      }),
    )
    .optional(),
});

const ERRORS: Partial<Record<Refusal, [status: number, message: string]>> = {
  throttle: [429, "too many requests"],
  unavailable: [503, "service unavailable"],
  error: [500, "internal server error"],
  auth: [401, "The provided authorization grant is invalid, expired, or revoked"],
  unverified_sender: [403, "The from address does not match a verified Sender Identity."],
  account: [401, "Maximum credits exceeded"],
};

const EVENT_NAMES: Record<FakeEventKind, string> = {
  accepted: "processed",
  delivered: "delivered",
  deferred: "deferred",
  bounced: "bounce",
  soft_bounced: "bounce",
  dropped: "dropped",
  complained: "spamreport",
  novel: "pondered",
};

const LISTS: Record<string, SuppressionReason> = {
  bounces: "invalid_recipient",
  spam_reports: "complaint",
  unsubscribes: "unsubscribe",
  global: "unsubscribe",
};

const fullId = ({ id, recipients }: Acceptance, to: string): string =>
  `${id}.recvd-5f54b5d587-1.${recipients.findIndex(({ address }) => address === to)}`;
const errors = (message: string): object => ({ errors: [{ message, field: null }] });

function showEvent({ serial, kind, mail, recipient, at, diagnostic }: FakeEvent): object {
  const event = EVENT_NAMES[kind];
  const bounce = { type: kind === "bounced" ? "bounce" : "blocked", status: codesOf(diagnostic).status };
  return {
    event,
    email: recipient,
    timestamp: unixSeconds(at),
    sg_event_id: `${mail.id}-${serial}`,
    sg_message_id: fullId(mail, recipient),
    ...(event === "bounce" ? { ...bounce, reason: diagnostic } : { response: diagnostic }),
    ...(kind === "dropped" && { reason: "Bounced Address" }),
  };
}

function routesOf(account: Account): Hono {
  const { suppressions } = account;
  const listed = (c: Context): { email: string; created: number }[] =>
    suppressions
      .list()
      .filter(({ reason }) => reason === LISTS[c.req.param("list") ?? ""])
      .filter(({ address }) => address.toLowerCase() === (c.req.param("email") ?? address).toLowerCase())
      .map(({ address, at }) => ({ email: address, created: unixSeconds(at) }));

  return new Hono()
    .get("/v3/scopes", (c) => c.json({ scopes: ["mail.send"] }))
    .post("/v3/logs", async (c) => {
      const { query, limit } = await c.req.json<{ query: string; limit: number }>();
      const [, start, end] =
        /^status IN \('delivered'\) AND .* >= TIMESTAMP "(.*)" AND .* < TIMESTAMP "(.*)"$/.exec(query) ?? [];
      if (start && end) {
        const delivered = account
          .indexed()
          .filter(({ at }) => at >= Date.parse(start) && at < Date.parse(end))
          .flatMap((mail) =>
            mail.recipients.flatMap(({ address }) => {
              const last = account
                .events(mail)
                .findLast(({ recipient, kind }) => recipient === address && kind !== "complained");
              return last?.kind === "delivered"
                ? { sg_message_id: fullId(mail, address), to_email: address, status: "delivered" }
                : [];
            }),
          );
        return c.json({ messages: delivered.slice(0, limit) });
      }
      const [, , to = "", from = ""] = /^to_email = (['"])(.*)\1 AND .* >= TIMESTAMP "(.*)"$/.exec(query) ?? [];
      const found = account
        .indexed()
        .filter((mail) => mail.recipients.some(({ address }) => address === to) && mail.at >= Date.parse(from));
      const rows = found.map((mail) => ({ sg_message_id: fullId(mail, to), sg_message_id_created_at: iso(mail.at) }));
      return c.json({ messages: rows.slice(0, limit) });
    })
    .get("/v3/logs/:id", (c) => {
      const id = c.req.param("id");
      const mail = account.indexed().find((one) => one.recipients.some(({ address }) => fullId(one, address) === id));
      if (!mail) return c.json(errors("not found"), 404);
      // An event about an address that the mail was forwarded to goes with the first.
      const entryOf = (to: string): string =>
        fullId(mail, mail.recipients.some(({ address }) => address === to) ? to : mail.to);
      const events = account.events(mail).filter(({ recipient }) => entryOf(recipient) === id);
      return c.json({ custom_args: { [TAG_NAME]: mail.tag }, events: events.map(showEvent) });
    })
    .get("/v3/suppression/:list/:email?", (c) =>
      c.json(
        listed(c)
          .slice(Number(c.req.query("offset") ?? 0))
          .slice(0, Number(c.req.query("limit") ?? 500)),
      ),
    )
    .get("/v3/asm/suppressions/:list/:email", (c) => c.json({ recipient_email: listed(c)[0]?.email }))
    .on("DELETE", ["/v3/suppression/:list/:email", "/v3/asm/suppressions/:list/:email"], (c) => {
      for (const { email } of listed(c)) suppressions.delete(email);
      return c.body(null, 204);
    });
}

export const sendgridWire: WireFactory = (account, url) => {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const webhookPublicKey = publicKey.export({ format: "der", type: "spki" }).toString("base64");
  return {
    deduplicationWindowMs: null,
    refusesAtOnce: [],
    newId: () => randomBytes(16).toString("base64url"),
    settings: { type: "sendgrid", apiKey: API_KEY, baseUrl: url, webhookPublicKey },
    statesWaits: true,
    sendPath: "/v3/mail/send",
    isAuthorized: ({ authorization }) => authorization === `Bearer ${API_KEY}`,
    readSend(body) {
      const { personalizations, reply_to, reply_to_list, content, attachments, ...rest } = send.parse(
        JSON.parse(body.toString()),
      );
      const [{ custom_args, ...lists }] = personalizations;
      const { [TAG_NAME]: tag = null, ...own } = custom_args;
      const tags = Object.fromEntries(
        Object.entries(own).map(([name, value]) => [name.slice(TAG_PREFIX.length), value]),
      );
      const part = (wanted: string): string | undefined => content.find(({ type }) => type === wanted)?.value;
      const files = attachments?.map(({ type, disposition, content_id, ...file }) => ({
        ...file,
        contentType: type,
        contentId: disposition === "inline" ? content_id : undefined,
      }));
      const parts = { text: part("text/plain"), html: part("text/html"), attachments: files };
      return {
        mail: { ...rest, ...parts, ...addressing(lists), replyTo: reply_to ?? reply_to_list?.join(", "), tags },
        key: null,
        tag,
      };
    },
    accepted: ({ id }) => ({ status: 202, body: "", headers: { "x-message-id": id } }),
    refused(why, { waitSeconds, echo }) {
      const [status, message] = ERRORS[why] ?? [400, "The request is not valid."];
      const reset = waitSeconds && { "x-ratelimit-reset": String(unixSeconds(account.clock.now()) + waitSeconds) };
      return { status, body: errors(message + echo), headers: reset || {} };
    },
    routes: routesOf(account),
    webhook(event, edit) {
      const body = `${JSON.stringify([edit({ ...showEvent(event), [TAG_NAME]: event.mail.tag })])}\r\n`;
      const timestamp = String(unixSeconds(account.clock.now()));
      const signature = sign("sha256", Buffer.from(timestamp + body), privateKey).toString("base64");
      return pushed(body, {
        "x-twilio-email-event-webhook-timestamp": timestamp,
        "x-twilio-email-event-webhook-signature": signature,
      });
    },
  };
};
