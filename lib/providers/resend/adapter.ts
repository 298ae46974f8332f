import { z } from "zod";
import { formatSender, parseSenders } from "@/lib/base/address";
import { DAY, MINUTE } from "@/lib/base/clock";
import type { SettingsOf } from "@/lib/settings/providers";
import { type Adapter, byKind, domainOf, joinedHeaders, secretsAmong, withOneTo } from "../common/adapter";
import { TAG_NAME } from "../common/events";
import { atOnce, checking, ok, problem, warning } from "../common/findings";
import { maybe, text } from "../common/json";
import { MEGABYTE } from "../common/refusal";
import { PLAIN_WORDS, tagsThatFit } from "../common/tags";
import { Api } from "../http/api";
import type { Abilities, Finding, Mail, ProviderTools } from "../provider";
import { refusalOfAttachments, statedType } from "./attachments";
import { resendEvents } from "./events";
import { isResendError, readBatchReply, readResendReply } from "./reply";
import { resendSuppressions } from "./suppressions";
import { resendWebhook } from "./webhook";

export const resendAbilities = ({ webhookSecret }: SettingsOf<"resend">): Abilities => ({
  deduplicationWindowMs: DAY,
  carriesTag: true,
  customHeaders: true,
  replyTo: true,
  attachments: true,
  copies: true,
  displayNames: true,
  inlineParts: true,
  maxMessageBytes: 40 * MEGABYTE,
  trackingSwitch: "per_domain",
  events: webhookSecret ? ["feed", "per_message", "webhook"] : ["feed", "per_message"],
  eventLagMs: 5 * MINUTE,
  search: true,
  // Reads and sends share one limit, which is two a second on the oldest accounts.
  pollingLimit: 1,
  mailsPerRead: 100,
  statedRateCounts: "requests",
  suppressionList: true,
});

function bodyOf(mail: Mail, tag: string): string {
  const { from, replyTo, subject, html, text, attachments } = mail;
  const replyAddresses = parseSenders(replyTo).map(formatSender);
  return JSON.stringify({
    from,
    ...byKind(withOneTo(mail), formatSender),
    reply_to: replyAddresses.length > 1 ? replyAddresses : replyTo,
    subject,
    html,
    text,
    headers: joinedHeaders(mail),
    attachments: attachments?.map((file) => ({
      filename: file.filename,
      content: file.content,
      content_type: statedType(file),
      content_id: file.contentId,
    })),
    tags: [[TAG_NAME, tag], ...tagsThatFit(mail, PLAIN_WORDS)].map(([name, value]) => ({ name, value })),
  });
}

const domains = z.object({ data: z.array(z.object({ id: z.string(), name: z.string(), status: z.string() })) });
const details = z.object({
  open_tracking: maybe(z.boolean()),
  click_tracking: maybe(z.boolean()),
  records: maybe(z.array(z.object({ record: text, status: text }))),
});

async function checkDomain(api: Api, name: string): Promise<Finding[]> {
  const { data } = await api.call({ path: "/domains", query: { limit: 100 } }, domains, atOnce);
  const accepted = ok("credentials", "Resend accepts the key.");
  const domain = data.find((one) => one.name === name);
  const unverified = problem("sender", `${name} is not a verified domain at Resend.`, "Add and verify it there.");
  if (!domain || !/^(verified$|partially_)/.test(domain.status)) return [accepted, unverified];
  const path = `/domains/${domain.id}`;
  const { open_tracking, click_tracking, records = [] } = await api.call({ path }, details, atOnce);
  // A domain is verified in part when the records for receiving or tracking are not. Sending needs only these two.
  const lacksRecord = records.some(
    ({ record = "", status }) => ["SPF", "DKIM"].includes(record) && status !== "verified",
  );
  if (domain.status !== "verified" && lacksRecord) return [accepted, unverified];
  const fix = `Turn click and open tracking off for ${name} at Resend. There is no switch for one message.`;
  if (open_tracking || click_tracking) {
    return [accepted, warning("tracking", click_tracking ? "Resend rewrites links." : "Resend tracks opens.", fix)];
  }
  const isKnown = open_tracking === false && click_tracking === false;
  return [
    accepted,
    isKnown
      ? ok("tracking", `Tracking is off for ${name}.`)
      : warning("tracking", "Resend did not say if it tracks.", fix),
  ];
}

export function resendAdapter(settings: SettingsOf<"resend">, { clock }: ProviderTools): Adapter {
  const { apiKey, baseUrl, webhookSecret } = settings;
  const secrets = secretsAmong(apiKey, webhookSecret);
  const api = new Api({
    baseUrl,
    headers: { authorization: `Bearer ${apiKey}` },
    secrets,
    clock,
    read: readResendReply,
    isOwnError: settings.deduplicates === false ? undefined : isResendError,
  });
  const keyFix = "Set apiKey to a full-access key. A sending-only key can read no events.";
  return {
    secrets,
    send: ({ mail, key, tag, timeoutMs }) =>
      api.send({ path: "/emails", headers: { "idempotency-key": key }, body: bodyOf(mail, tag), timeoutMs }),
    batches: {
      carries: ({ attachments }) => !attachments,
      send: ({ items, key, timeoutMs }) =>
        api.send(
          {
            path: "/emails/batch",
            // Otherwise one invalid item would refuse them all.
            headers: { "idempotency-key": key, "x-batch-validation": "permissive" },
            body: `[${items.map(({ mail, tag }) => bodyOf(mail, tag)).join()}]`,
            timeoutMs,
          },
          (response, now) => readBatchReply(items.length, response, now),
        ),
    },
    refuses: refusalOfAttachments,
    ...resendEvents(api, clock),
    readWebhook: webhookSecret ? resendWebhook(webhookSecret) : undefined,
    suppressions: resendSuppressions(api),
    diagnose: (from) => checking("credentials", keyFix, () => checkDomain(api, domainOf(from))),
    close: () => api.close(),
  };
}
