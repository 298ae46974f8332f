import { z } from "zod";
import { parseSenders, type Sender } from "@/lib/base/address";
import { MINUTE } from "@/lib/base/clock";
import type { SettingsOf } from "@/lib/settings/providers";
import { type Adapter, byKind, joinedHeaders, senderOf, withOneTo } from "../common/adapter";
import { mediaTypeOf, typeWith } from "../common/attachments";
import { TAG_NAME } from "../common/events";
import { atOnce, checking, ok, problem } from "../common/findings";
import { MEGABYTE } from "../common/refusal";
import { tagsThatFit } from "../common/tags";
import { Api } from "../http/api";
import type { Abilities, Finding, Mail, ProviderTools } from "../provider";
import { sendgridLogs, sendgridWebhook } from "./events";
import { readSendgridReply } from "./reply";
import { sendgridSuppressions } from "./suppressions";

export const sendgridAbilities = ({ webhookPublicKey }: SettingsOf<"sendgrid">): Abilities => ({
  deduplicationWindowMs: null,
  carriesTag: true,
  customHeaders: true,
  replyTo: true,
  attachments: true,
  copies: true,
  displayNames: true,
  inlineParts: true,
  maxMessageBytes: 30 * MEGABYTE,
  trackingSwitch: "per_message",
  events: webhookPublicKey ? ["feed", "per_message", "webhook"] : ["feed", "per_message"],
  eventLagMs: 5 * MINUTE,
  search: true,
  pollingLimit: null,
  // One request finds the mail, and another reads it.
  mailsPerRead: 500,
  suppressionList: true,
  readsLimitedApart: true,
});

const NO_TRACKING = {
  click_tracking: { enable: false, enable_text: false },
  open_tracking: { enable: false },
  subscription_tracking: { enable: false },
  ganalytics: { enable: false },
};

const RESERVED_HEADER =
  /^(x-sg-e?id|received|dkim-signature|content-(type|transfer-encoding)|to|from|subject|reply-to|b?cc)$/i;

const party = ({ name, address }: Sender): { email: string; name?: string } => ({
  email: address,
  name: name ?? undefined,
});

/** An event has these beside its own fields, so a prefix keeps a tag named `type` from passing for one. */
export const TAG_PREFIX = "tag_";
const TAG_RULE = { name: /^[\w-]+$/, value: /^[ -~]+$/ };

/** SendGrid refuses a type with parameters, but for a calendar's method. */
const typeOf = (contentType: string): string =>
  typeWith(contentType, mediaTypeOf(contentType) === "text/calendar" ? ["method"] : []);

function bodyOf(mail: Mail, tag: string): string {
  const parts = [
    { type: "text/plain", value: mail.text },
    { type: "text/html", value: mail.html },
  ];
  const files = mail.attachments?.map(({ filename, content, contentType, contentId }) => ({
    filename,
    content,
    type: contentType && typeOf(contentType),
    ...(contentId && { disposition: "inline", content_id: contentId }),
  }));
  const tags = tagsThatFit(mail, TAG_RULE).map(([name, value]) => [TAG_PREFIX + name, value]);
  const replyTo = parseSenders(mail.replyTo).map(party);
  return JSON.stringify({
    personalizations: [
      { ...byKind(withOneTo(mail), party), custom_args: { [TAG_NAME]: tag, ...Object.fromEntries(tags) } },
    ],
    from: party(senderOf(mail.from)),
    ...(replyTo.length > 1 ? { reply_to_list: replyTo } : { reply_to: replyTo[0] }),
    subject: mail.subject,
    content: parts.filter(({ value }) => value),
    headers: joinedHeaders(mail),
    attachments: files?.length ? files : undefined,
    tracking_settings: NO_TRACKING,
  });
}

async function checkKey(api: Api): Promise<Finding[]> {
  const fix = "Set apiKey to a key with the Mail Send permission.";
  return checking("credentials", fix, async () => {
    const { scopes } = await api.call({ path: "/v3/scopes" }, z.object({ scopes: z.array(z.string()) }), atOnce);
    return scopes.includes("mail.send")
      ? [ok("credentials", "SendGrid accepts the key, and it may send.")]
      : [problem("credentials", "SendGrid accepts the key, but it may not send.", fix)];
  });
}

export function sendgridAdapter(settings: SettingsOf<"sendgrid">, { clock }: ProviderTools): Adapter {
  const { apiKey, baseUrl, webhookPublicKey } = settings;
  const secrets = [apiKey];
  const headers = { authorization: `Bearer ${apiKey}` };
  const api = new Api({ baseUrl, headers, secrets, clock, read: readSendgridReply });
  const logs = sendgridLogs(api, clock);
  return {
    secrets,
    send: ({ mail, tag, timeoutMs }) => api.send({ path: "/v3/mail/send", body: bodyOf(mail, tag), timeoutMs }),
    refuses(mail) {
      if (!mail.subject) return { field: "subject", message: "SendGrid takes no mail without a subject." };
      if (mail.attachments?.some(({ content }) => !content))
        return { field: "attachments", message: "SendGrid takes no empty file." };
      const reserved = Object.keys(mail.headers ?? {}).find((name) => RESERVED_HEADER.test(name));
      return reserved ? { field: "headers", message: `SendGrid does not let a sender set "${reserved}".` } : null;
    },
    ...logs,
    readWebhook: webhookPublicKey ? sendgridWebhook(webhookPublicKey) : undefined,
    suppressions: sendgridSuppressions(api),
    diagnose: async () => [
      ...(await checkKey(api)),
      ...(await checking("events", "Give the key read access to Email Logs, or set up the webhook.", async () => {
        await logs.search({ tag: "doctor", to: "doctor@example.com", since: clock.now() }, atOnce);
        return [ok("events", "Email Logs can be read.")];
      })),
      ok("tracking", "Tracking is turned off in each request."),
    ],
    close: () => api.close(),
  };
}
