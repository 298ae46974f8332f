import { z } from "zod";
import { formatSender } from "@/lib/base/address";
import { MINUTE } from "@/lib/base/clock";
import type { SettingsOf } from "@/lib/settings/providers";
import { type Adapter, byKind, headerLines, headerOf, secretsAmong, withOneTo } from "../common/adapter";
import { refusalOfExtensions } from "../common/attachments";
import { TAG_NAME } from "../common/events";
import { atOnce, checking, ok, warning } from "../common/findings";
import { maybe } from "../common/json";
import { MEGABYTE } from "../common/refusal";
import { tagsThatFit } from "../common/tags";
import { Api } from "../http/api";
import type { Abilities, Finding, Mail, ProviderTools } from "../provider";
import { postmarkEvents, postmarkWebhook } from "./events";
import { readPostmarkReply, withInactive } from "./reply";
import { postmarkSuppressions } from "./suppressions";

export const postmarkAbilities = ({ webhookSecret }: SettingsOf<"postmark">): Abilities => ({
  deduplicationWindowMs: null,
  carriesTag: true,
  customHeaders: true,
  replyTo: true,
  attachments: true,
  copies: true,
  displayNames: true,
  inlineParts: true,
  maxMessageBytes: 10 * MEGABYTE,
  trackingSwitch: "per_message",
  events: webhookSecret ? ["feed", "per_message", "webhook"] : ["feed", "per_message"],
  eventLagMs: 5 * MINUTE,
  search: true,
  pollingLimit: null,
  mailsPerRead: 1,
  suppressionList: true,
});

const MOST_PART_BYTES = 5 * MEGABYTE;
const TAG_RULE = { name: /^[\w-]{1,20}$/, value: /^[ -~]{1,80}$/ };
/** Metadata has ten places, and one is ours. */
const MOST_TAGS = 9;
const FORBIDDEN_EXTENSIONS =
  `vbs exe bin bat chm com cpl crt hlp hta inf ins isp jse lnk mdb pcd pif reg scr sct shs vbe vba
  wsf wsh wsl msc msi msp mst`.split(/\s+/);

function bodyOf(mail: Mail, tag: string, stream: string): string {
  const { to, cc, bcc } = byKind(withOneTo(mail), formatSender);
  const headers = headerLines(mail);
  if (headerOf(mail, "Message-ID")) headers.push(["X-PM-KeepID", "true"]);
  return JSON.stringify({
    From: mail.from,
    To: to?.join(", "),
    Cc: cc?.join(", "),
    Bcc: bcc?.join(", "),
    ReplyTo: mail.replyTo,
    Subject: mail.subject,
    HtmlBody: mail.html,
    TextBody: mail.text,
    Headers: mail.headers && headers.map(([Name, Value]) => ({ Name, Value })),
    Attachments: mail.attachments?.map(
      ({ filename, content, contentId, contentType = "application/octet-stream" }) => ({
        Name: filename,
        Content: content,
        ContentType: contentType,
        ContentID: contentId && `cid:${contentId}`,
      }),
    ),
    MessageStream: stream,
    Metadata: { [TAG_NAME]: tag, ...Object.fromEntries(tagsThatFit(mail, TAG_RULE).slice(0, MOST_TAGS)) },
    TrackLinks: "None",
    TrackOpens: false,
  });
}

function checkServer(api: Api): Promise<Finding[]> {
  return checking("credentials", "Set apiKey to a server token, not an account token.", async () => {
    const { TrackOpens } = await api.call({ path: "/server" }, z.object({ TrackOpens: maybe(z.boolean()) }), atOnce);
    const fix = "Turn open tracking off in the Postmark server's settings.";
    return [
      ok("credentials", "Postmark accepts the server token."),
      TrackOpens
        ? warning("tracking", "The server tracks opens, which a message cannot turn off.", fix)
        : ok("tracking", "Link and open tracking are off."),
    ];
  });
}

export function postmarkAdapter(settings: SettingsOf<"postmark">, { clock }: ProviderTools): Adapter {
  const { apiKey, baseUrl, messageStream, webhookSecret } = settings;
  const secrets = secretsAmong(apiKey, webhookSecret);
  const headers = { "x-postmark-server-token": apiKey };
  const api = new Api({ baseUrl, headers, secrets, clock, read: readPostmarkReply });
  return {
    secrets,
    send: async ({ mail, tag, timeoutMs }) =>
      withInactive(await api.send({ path: "/email", body: bodyOf(mail, tag, messageStream), timeoutMs }), mail),
    refuses(mail) {
      const field = (["html", "text"] as const).find((part) => Buffer.byteLength(mail[part] ?? "") > MOST_PART_BYTES);
      if (field) return { field, message: `Postmark takes at most 5 MB of ${field}.` };
      return refusalOfExtensions("Postmark", mail, FORBIDDEN_EXTENSIONS);
    },
    ...postmarkEvents(api, messageStream, clock),
    readWebhook: webhookSecret ? postmarkWebhook(webhookSecret) : undefined,
    suppressions: postmarkSuppressions(api, messageStream),
    diagnose: () => checkServer(api),
    close: () => api.close(),
  };
}
