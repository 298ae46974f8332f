import type { SendEmailCommandInput } from "@aws-sdk/client-sesv2";
import { formatSender, parseSenders } from "@/lib/base/address";
import { MINUTE } from "@/lib/base/clock";
import type { SettingsOf } from "@/lib/settings/providers";
import { type Adapter, byKind, recipientsOf, senderOf } from "../common/adapter";
import { typeWith } from "../common/attachments";
import { TAG_NAME } from "../common/events";
import { MEGABYTE } from "../common/refusal";
import { PLAIN_WORDS, tagsThatFit } from "../common/tags";
import type { Abilities, ProviderTools, SendRequest } from "../provider";
import { diagnoseSes } from "./diagnose";
import { sqsFeed } from "./queue";
import { PRINTABLE, sesHeaders, sesRefusal } from "./refusal";
import { AwsSession } from "./session";
import { sesSuppressions } from "./suppressions";
import { snsWebhook } from "./webhook";

export const sesAbilities = ({ queueUrl, topicArn }: SettingsOf<"ses">): Abilities => ({
  deduplicationWindowMs: null,
  carriesTag: true,
  customHeaders: true,
  replyTo: true,
  attachments: true,
  copies: true,
  displayNames: true,
  inlineParts: true,
  maxMessageBytes: 40 * MEGABYTE,
  trackingSwitch: "per_message",
  events: [...(queueUrl ? (["feed"] as const) : []), ...(topicArn ? (["webhook"] as const) : [])],
  eventLagMs: queueUrl || topicArn ? 5 * MINUTE : null,
  search: false,
  pollingLimit: queueUrl ? null : 1,
  // Ten events a request, and two for each mail.
  mailsPerRead: queueUrl ? 5 : null,
  suppressionList: true,
  statedRateCounts: "addresses",
  readsLimitedApart: true,
});

/** SES takes only ASCII in an address field, so any other name is written as a MIME encoded word. */
async function inAscii(sender: string): Promise<string> {
  if (PRINTABLE.test(sender)) return sender;
  const { name, address } = senderOf(sender);
  const { encodeWord } = await import("nodemailer/lib/mime-funcs");
  return `${encodeWord(name ?? "", "B", 52)} <${address}>`;
}

const LONGEST_TYPE = 78;

/** A type that is too long loses its parameters, those that say how to read the file last. */
const typeThatFits = (type: string): string | undefined =>
  [type, typeWith(type, ["charset", "method"]), typeWith(type, [])].find(({ length }) => length <= LONGEST_TYPE);

const utf8 = (Data: string): { Data: string; Charset: string } => ({ Data, Charset: "UTF-8" });

async function inputOf(
  { mail, tag }: SendRequest,
  configurationSet: string | undefined,
): Promise<SendEmailCommandInput> {
  const { to, cc, bcc } = byKind(recipientsOf(mail), (one) => inAscii(formatSender(one)));
  const replyTo = await Promise.all(parseSenders(mail.replyTo).map((one) => inAscii(formatSender(one))));
  return {
    FromEmailAddress: await inAscii(mail.from),
    Destination: {
      ToAddresses: to && (await Promise.all(to)),
      CcAddresses: cc && (await Promise.all(cc)),
      BccAddresses: bcc && (await Promise.all(bcc)),
    },
    ReplyToAddresses: mail.replyTo ? replyTo : undefined,
    ConfigurationSetName: configurationSet,
    ConfigurationOverrides: { Tracking: { OpenTrackingEnabled: "DISABLED", ClickTrackingEnabled: "DISABLED" } },
    EmailTags: [[TAG_NAME, tag], ...tagsThatFit(mail, PLAIN_WORDS)].map(([Name, Value]) => ({ Name, Value })),
    Content: {
      Simple: {
        Subject: utf8(mail.subject),
        Body: { Text: mail.text ? utf8(mail.text) : undefined, Html: mail.html ? utf8(mail.html) : undefined },
        Headers: mail.headers && sesHeaders(mail).map(([Name, Value]) => ({ Name, Value })),
        Attachments: mail.attachments?.map(({ filename, content, contentType, contentId }) => ({
          FileName: filename,
          RawContent: Buffer.from(content, "base64"),
          ContentType: contentType && typeThatFits(contentType),
          ContentTransferEncoding: "BASE64",
          ...(contentId && { ContentDisposition: "INLINE", ContentId: contentId }),
        })),
      },
    },
  };
}

export function sesAdapter(settings: SettingsOf<"ses">, { clock }: ProviderTools): Adapter {
  const { configurationSet, queueUrl, topicArn, baseUrl } = settings;
  const aws = new AwsSession(settings, clock);
  return {
    secrets: aws.secrets,
    send: (request) =>
      aws.send(request, async (sdk, client, options) =>
        client.send(new sdk.SendEmailCommand(await inputOf(request, configurationSet)), options),
      ),
    async readRate(limiter) {
      const account = await aws.read(limiter, (sdk, client, options) =>
        client.send(new sdk.GetAccountCommand({}), options),
      );
      return account?.SendQuota?.MaxSendRate || null;
    },
    refuses: sesRefusal,
    readFeed: queueUrl ? sqsFeed(aws, queueUrl) : undefined,
    readWebhook: topicArn ? snsWebhook(aws.transport, topicArn, baseUrl) : undefined,
    suppressions: sesSuppressions(aws),
    diagnose: () => diagnoseSes(aws, settings),
    close: () => aws.transport.close(),
  };
}
