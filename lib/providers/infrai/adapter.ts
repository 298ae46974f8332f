import { formatSender } from "@/lib/base/address";
import { DAY, MINUTE } from "@/lib/base/clock";
import { SettingsError } from "@/lib/base/errors";
import type { SettingsOf } from "@/lib/settings/providers";
import { type Adapter, byKind, joinedHeaders, recipientsOf, withOneTo } from "../common/adapter";
import { Api } from "../http/api";
import type { Abilities, Mail, ProviderTools } from "../provider";
import { diagnoseInfrai, TRACKING_UNKNOWN } from "./diagnose";
import { infraiEvents } from "./events";
import { isInfraiError, readInfraiReply } from "./reply";
import { infraiSuppressions } from "./suppressions";

export const INFRAI_ABILITIES: Abilities = {
  deduplicationWindowMs: DAY,
  carriesTag: false,
  customHeaders: false,
  replyTo: false,
  attachments: true,
  copies: true,
  displayNames: false,
  inlineParts: false,
  maxMessageBytes: null,
  trackingSwitch: "unknown",
  events: ["feed", "per_message"],
  eventLagMs: 5 * MINUTE,
  search: false,
  pollingLimit: null,
  // Its feed may not exist, so only asking about each mail can be counted on.
  mailsPerRead: 1,
  suppressionList: true,
};

export const SANDBOX_ABILITIES: Abilities = {
  ...INFRAI_ABILITIES,
  customHeaders: true,
  replyTo: true,
  displayNames: true,
  inlineParts: true,
};

/** Not a secret: the sandbox listens on the loopback address and sends nothing. */
export const SANDBOX_KEY = "ifr_pk_proj_sandbox";

type Connection = Pick<SettingsOf<"infrai">, "apiKey" | "baseUrl" | "textField" | "deduplicates"> & {
  isSandbox?: boolean;
};

function asHtml(text: string): string {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return `<div style="white-space:pre-wrap">${escaped}</div>`;
}

/**
 * Infrai asks for canonical JSON, so the keys are written in sorted order. `html` is always sent, because it is the
 * one content field on which all of Infrai's sources agree. Only the sandbox is given what Infrai has no field for.
 */
function bodyOf(mail: Mail, { textField, isSandbox }: Connection): string {
  const { to = [], cc, bcc } = byKind(isSandbox ? recipientsOf(mail) : withOneTo(mail), formatSender);
  const attachments = mail.attachments?.map(({ content, filename, contentType, contentId }) => ({
    content,
    content_id: contentId,
    filename,
    mime: contentType,
  }));
  const body = {
    attachments: attachments?.length ? attachments : undefined,
    bcc,
    body: textField === "body" ? mail.text : undefined,
    cc,
    from: mail.from,
    headers: joinedHeaders(mail),
    html: mail.html ?? asHtml(mail.text ?? ""),
    only_shown: isSandbox && mail.onlyShown?.length ? mail.onlyShown : undefined,
    reply_to: mail.replyTo,
    subject: mail.subject,
    text: textField === "text" ? mail.text : undefined,
    to: to.length === 1 ? to[0] : to,
  };
  return `${JSON.stringify(body)}\n`;
}

function connect(connection: Connection, { clock }: ProviderTools): Adapter {
  const { apiKey, baseUrl, textField, deduplicates } = connection;
  const secrets = [apiKey];
  const headers = { authorization: `Bearer ${apiKey}` };
  const isOwnError = deduplicates === false ? undefined : isInfraiError;
  const api = new Api({ baseUrl, headers, secrets, clock, read: readInfraiReply, isOwnError });
  return {
    secrets,
    send: ({ mail, key, timeoutMs }) =>
      api.send({
        path: "/v1/email/send",
        headers: { "idempotency-key": key },
        body: bodyOf(mail, connection),
        timeoutMs,
      }),
    ...infraiEvents(api, clock),
    suppressions: infraiSuppressions(api),
    diagnose: () => diagnoseInfrai(api, ["attachments", "from", "html", "subject", textField, "to"]),
    close: () => api.close(),
  };
}

export function infraiAdapter(settings: SettingsOf<"infrai">, tools: ProviderTools): Adapter {
  const adapter = connect(settings, tools);
  return { ...adapter, diagnose: async (from) => [...(await adapter.diagnose(from)), TRACKING_UNKNOWN] };
}

export function sandboxAdapter({ baseUrl, deduplicates }: SettingsOf<"sandbox">, tools: ProviderTools): Adapter {
  if (!baseUrl) throw new SettingsError("The sandbox has no baseUrl. Start its server before making the provider.");
  return connect({ apiKey: SANDBOX_KEY, baseUrl, deduplicates, textField: "text", isSandbox: true }, tools);
}
