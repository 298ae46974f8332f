import { lookup } from "mime-types";
import { z } from "zod";
import { formatSender } from "@/lib/base/address";
import { MINUTE } from "@/lib/base/clock";
import type { SettingsOf } from "@/lib/settings/providers";
import { type Adapter, byKind, secretsAmong, withOneTo } from "../common/adapter";
import { TAG_NAME } from "../common/events";
import { atOnce, checking, ok, problem } from "../common/findings";
import { MEGABYTE } from "../common/refusal";
import { tagsThatFit } from "../common/tags";
import { Api } from "../http/api";
import type { Abilities, Finding, Mail, ProviderTools } from "../provider";
import { mailgunEvents, mailgunWebhook } from "./events";
import { readMailgunReply } from "./reply";
import { mailgunSuppressions } from "./suppressions";

export const mailgunAbilities = ({ webhookSecret }: SettingsOf<"mailgun">): Abilities => ({
  deduplicationWindowMs: null,
  carriesTag: true,
  customHeaders: true,
  replyTo: true,
  attachments: true,
  copies: true,
  displayNames: true,
  inlineParts: true,
  maxMessageBytes: 25 * MEGABYTE,
  trackingSwitch: "per_message",
  events: webhookSecret ? ["feed", "webhook"] : ["feed"],
  eventLagMs: 30 * MINUTE,
  search: true,
  pollingLimit: null,
  // A hundred events a page, and two for each mail.
  mailsPerRead: 50,
  suppressionList: true,
});

/** Headers and options share 16 KB. This leaves room for our own. */
const MOST_HEADER_BYTES = 15_000;

/** Events cut all variables off at 4 KB, and ours must come back whole. Ten such tags, escaped, are less. */
const TAG_RULE = { name: /^[\w-]{1,64}$/, value: /^[ -~]{1,128}$/ };

const bytesOf = (value: object): number => Buffer.byteLength(JSON.stringify(value));

function formOf(mail: Mail, tag: string): FormData {
  const { from, subject, text, html, replyTo, headers = {}, attachments = [] } = mail;
  const tags = tagsThatFit(mail, TAG_RULE).map(([name, value]) => [`v:${name}`, value]);
  const fields: Record<string, string | string[] | undefined> = {
    from,
    ...byKind(withOneTo(mail), formatSender),
    subject,
    text,
    html,
    "h:Reply-To": replyTo,
    ...Object.fromEntries(Object.entries(headers).map(([name, value]) => [`h:${name}`, value])),
    [`v:${TAG_NAME}`]: tag,
    ...(bytesOf(headers) + bytesOf(tags) <= MOST_HEADER_BYTES && Object.fromEntries(tags)),
    "o:suppress-headers": "X-Mailgun-Variables",
    "o:tracking": "no",
    "o:tracking-clicks": "no",
    "o:tracking-opens": "no",
  };
  const form = new FormData();
  for (const [name, values = []] of Object.entries(fields))
    for (const value of [values].flat()) form.append(name, value);
  for (const { filename, content, contentType, contentId } of attachments) {
    // Mailgun makes an inline part's Content-ID from its file name, so the real name can no longer tell its type.
    const type = contentType ?? (contentId && (lookup(filename) || undefined));
    const file = new Blob([Buffer.from(content, "base64")], { type });
    form.append(contentId ? "inline" : "attachment", file, contentId ?? filename);
  }
  return form;
}

function checkDomain(api: Api, domain: string): Promise<Finding[]> {
  const fix = "Check apiKey and domain. A domain in the EU region needs baseUrl: https://api.eu.mailgun.net.";
  return checking("credentials", fix, async () => {
    const shape = z.object({ domain: z.object({ state: z.string() }) });
    const { state } = (await api.call({ path: `/v4/domains/${domain}` }, shape, atOnce)).domain;
    return state === "active"
      ? [ok("credentials", `Mailgun accepts the key, and ${domain} is active.`)]
      : [
          problem(
            "credentials",
            `Mailgun accepts the key, but ${domain} is ${state}.`,
            "Verify the domain at Mailgun.",
          ),
        ];
  });
}

export function mailgunAdapter(settings: SettingsOf<"mailgun">, { clock }: ProviderTools): Adapter {
  const { apiKey, baseUrl, domain, webhookSecret } = settings;
  const basic = Buffer.from(`api:${apiKey}`).toString("base64");
  const secrets = secretsAmong(apiKey, basic, webhookSecret);
  const api = new Api({
    baseUrl,
    headers: { authorization: `Basic ${basic}` },
    secrets,
    clock,
    read: readMailgunReply,
  });
  return {
    secrets,
    async send({ mail, tag, timeoutMs }) {
      const encoded = new Response(formOf(mail, tag));
      const headers = { "content-type": encoded.headers.get("content-type") ?? "" };
      const body = new Uint8Array(await encoded.arrayBuffer());
      return api.send({ path: `/v3/${domain}/messages`, headers, body, timeoutMs });
    },
    refuses: ({ headers = {} }) =>
      bytesOf(headers) > MOST_HEADER_BYTES
        ? { field: "headers", message: "Mailgun takes at most 15 KB of headers." }
        : null,
    ...mailgunEvents(api, domain, clock),
    readWebhook: webhookSecret ? mailgunWebhook(webhookSecret) : undefined,
    suppressions: mailgunSuppressions(api, domain),
    diagnose: async () => [
      ...(await checkDomain(api, domain)),
      ok("tracking", "Tracking is turned off in each request."),
    ],
    close: () => api.close(),
  };
}
