import { z } from "zod";
import { Problem } from "@/lib/base/errors";
import { parseInput } from "@/lib/base/parse";
import { section } from "@/lib/settings/fields";

const DEFAULT_STREAM = "shipment";

const addresses = z.union([z.string(), z.array(z.string())], "must be an address, or a list of them");
const notHonoured = (why: string) => z.null(`cannot be honoured: ${why}`).optional().describe(`Refused: ${why}.`);
const bytes = z.array(z.number()).refine((list) => list.every((byte) => byte === (byte & 255)), "must be bytes");

const attachment = section({
  path: notHonoured("Sendledger fetches no files. Give content"),
  // Resend's SDKs for Python and Go write a list of bytes, and older ones for Node a Buffer as JSON.
  content: z.union([z.string(), bytes, z.object({ data: bytes })], "must be base64, or a list of bytes"),
  filename: z.union([z.string(), z.literal(false)]).nullish(),
  content_type: z.string().nullish(),
  content_id: z.string().nullish(),
});

/** Resend's request. Only its shape is checked here: the rules are those of any message. */
export const emailInput = section({
  from: z.string().nullish().describe("Required, unless `template` is given."),
  to: addresses.nullish().describe("Required."),
  cc: addresses.nullish(),
  bcc: addresses.nullish(),
  reply_to: addresses.nullish().describe("One address."),
  subject: z.string().nullish().describe("Required, unless `template` is given."),
  html: z.string().nullish(),
  text: z.string().nullish(),
  template: section({ id: z.string(), variables: z.record(z.string(), z.unknown()).nullish() })
    .nullish()
    .describe("`id` is the name of one of this installation's templates."),
  headers: z.record(z.string(), z.string()).nullish(),
  attachments: z.array(attachment).nullish(),
  tags: z
    .array(section({ name: z.string(), value: z.string() }))
    .refine((tags) => new Set(tags.map(({ name }) => name)).size === tags.length, "must name each tag once")
    .nullish()
    .describe(`A tag named \`stream\` picks the stream. Default: \`${DEFAULT_STREAM}\`.`),
  scheduled_at: z.string().nullish().describe("An RFC 3339 time. Words such as `in 1 hour` are refused."),
  topic_id: notHonoured("Sendledger has no topics. Use a stream with unsubscribe: true"),
});

function base64Of(content: z.output<typeof attachment>["content"]): string {
  if (typeof content === "string") return content.replace(/[\r\n]/g, "");
  return Buffer.from(Array.isArray(content) ? content : content.data).toString("base64");
}

/** The request that `POST /messages` would take for this email. Typed clients write "" for what they leave out. */
export function toMessage(given: unknown): object {
  const email = parseInput(emailInput, given);
  const { template, tags, attachments } = email;
  const missing = (template ? (["to"] as const) : (["from", "to", "subject"] as const)).find((field) => !email[field]);
  if (missing) throw new Problem("invalid_field", `Missing \`${missing}\` field.`, { field: missing });
  const [replyTo, another] = [email.reply_to ?? []].flat();
  if (another) throw new Problem("invalid_field", "reply_to can be only one address.", { field: "reply_to" });
  return {
    stream: tags?.find(({ name }) => name === "stream")?.value ?? DEFAULT_STREAM,
    from: email.from || null,
    to: email.to,
    cc: email.cc || null,
    bcc: email.bcc || null,
    replyTo: replyTo || null,
    subject: email.subject || null,
    html: email.html || null,
    text: email.text || null,
    template: template?.id,
    data: template?.variables,
    headers: email.headers,
    tags: tags && Object.fromEntries(tags.map(({ name, value }) => [name, value])),
    sendAt: email.scheduled_at || null,
    attachments: attachments?.map((file, index) => ({
      filename: file.filename || `attachment-${index + 1}`,
      content: base64Of(file.content),
      contentType: file.content_type || undefined,
      contentId: file.content_id || undefined,
    })),
  };
}
