import { z } from "zod";
import type { Caller } from "@/lib/access/permissions";
import { Problem } from "@/lib/base/errors";
import { parseInput } from "@/lib/base/parse";
import type { Submission } from "@/lib/intake/messages/create";
import { bareId, withUsableIds } from "@/lib/intake/mime/inline-ids";
import { sortHeaders } from "@/lib/intake/mime/sort-headers";
import type { Actor } from "@/lib/ledger/actor";
import { section } from "@/lib/settings/fields";

const DEFAULT_STREAM = "shipment";
const NOT_A_FILE = "must be base64, or a list of bytes";

const addresses = z.union([z.string(), z.array(z.string())], "must be an address, or a list of them");
const notHonoured = (why: string) =>
  z.literal([null, ""], `cannot be honoured: ${why}`).optional().describe(`Refused: ${why}.`);
const scalar = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
/** PHP writes an empty map as an empty list. */
const map = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((given) => (Array.isArray(given) && given.length === 0 ? null : given), schema.nullish());
/** Only the reference knows these, as `readEmails` has turned them into base64. */
const bytes = z.array(z.int().min(0).max(255));

const attachment = section({
  path: notHonoured("Sendledger fetches no files. Give content"),
  content: z.union([z.string(), bytes, z.object({ data: z.union([z.string(), bytes]) })], NOT_A_FILE),
  filename: z.union([z.string(), z.literal(false)]).nullish(),
  content_type: z.string().nullish(),
  content_id: z.string().nullish(),
  inline_content_id: z.string().nullish().describe("An older name for `content_id`."),
});

const tag = section({ name: z.string(), value: scalar });

/** Ruby's examples give one tag without a list, or a map of names to values. */
function asTagList(given: unknown): unknown {
  if (typeof given !== "object" || given === null || Array.isArray(given)) return given;
  return tag.safeParse(given).success ? [given] : Object.entries(given).map(([name, value]) => ({ name, value }));
}

/** Resend's request. Only its shape is checked here: the rules are those of any message. */
export const emailInput = section({
  from: z.string().nullish().describe("Required, unless `template` is given."),
  to: addresses.nullish().describe("Required."),
  cc: addresses.nullish(),
  bcc: addresses.nullish(),
  reply_to: addresses.nullish(),
  subject: z.string().nullish().describe("Required, unless `template` is given."),
  html: z.string().nullish(),
  text: z.string().nullish(),
  template: map(section({ id: z.string(), variables: map(z.record(z.string(), z.unknown())) })).describe(
    "`id` is the name of one of this installation's templates.",
  ),
  headers: map(z.record(z.string(), z.union([scalar, z.array(scalar), z.null()], "must be text, or a list of it"))),
  attachments: z.array(attachment).nullish(),
  tags: z
    .preprocess(asTagList, z.array(tag))
    .refine((tags) => new Set(tags.map(({ name }) => name)).size === tags.length, "must name each tag once")
    .nullish()
    .describe(`A tag named \`stream\` picks the stream. Default: the key's, or \`${DEFAULT_STREAM}\`.`),
  scheduled_at: z.string().nullish().describe("An RFC 3339 time. Words such as `in 1 hour` are refused."),
  topic_id: notHonoured("Sendledger has no topics. Use a stream with unsubscribe: true"),
});

function base64Of(content: z.output<typeof attachment>["content"]): string {
  const given = typeof content === "object" && "data" in content ? content.data : content;
  // Laravel gives a calendar as it is.
  if (typeof given === "string" && !/^\s*BEGIN:VCALENDAR/i.test(given)) return given.replace(/[\r\n]/g, "");
  return Buffer.from(given).toString("base64");
}

/** The message that this email asks for. Typed clients write "" for what they leave out. */
export function toSubmission(given: unknown, key: string, caller: Actor & Pick<Caller, "stream">): Submission {
  const email = parseInput(emailInput, given);
  const { template, tags } = email;
  const missing = (template ? (["to"] as const) : (["from", "to", "subject"] as const)).find((field) => !email[field]);
  if (missing) throw new Problem("invalid_field", `Missing \`${missing}\` field.`, { field: missing });
  // Frameworks pass on every header of the mail that they built, folded and encoded as for SMTP.
  const { chosen, incidental, dropped } = sortHeaders(
    Object.entries(email.headers ?? {}).map(([name, values]) => ({
      name,
      values: [values ?? []].flat().map((value) => value.replace(/\r?\n[ \t]/g, " ")),
    })),
    email.from ?? "",
  );
  const files = (email.attachments ?? []).map((file, index) => ({
    filename: file.filename || `attachment-${index + 1}`,
    content: base64Of(file.content),
    contentType: file.content_type || undefined,
    contentId: bareId(file.content_id || file.inline_content_id || "") || undefined,
  }));
  const request = {
    stream: tags?.find(({ name }) => name === "stream")?.value ?? caller.stream ?? DEFAULT_STREAM,
    from: email.from || null,
    to: email.to,
    cc: email.cc || null,
    bcc: email.bcc || null,
    replyTo: email.reply_to?.length ? email.reply_to : null,
    subject: email.subject || null,
    text: email.text || null,
    ...withUsableIds(email.html || undefined, files),
    template: template?.id,
    data: template?.variables,
    headers: chosen,
    tags: tags?.length ? Object.fromEntries(tags.map(({ name, value }) => [name, value])) : null,
    sendAt: email.scheduled_at || null,
  };
  const relayed = { onlyShown: [], incidentalHeaders: incidental, droppedHeaders: dropped, traceparent: undefined };
  return { key, request, relayed };
}
