import { extname } from "node:path";
import { lookup } from "mime-types";
import { z } from "zod";
import { oneLine } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { textInput, timeInput } from "@/lib/base/parse";
import { standardValue, withReadName } from "@/lib/intake/mime/header-values";
import { USABLE_ID } from "@/lib/intake/mime/inline-ids";
import { isLabel } from "@/lib/intake/mime/sort-headers";
import { steersProvider, steersRelay } from "@/lib/intake/mime/steering";
import { formatFor } from "@/lib/intake/templates/when";
import { section, sender } from "@/lib/settings/fields";
import { MOST_RECIPIENTS, recipientsInput } from "./recipients";

function isKnown(locale: string, timeZone: string): boolean {
  try {
    return Boolean(formatFor(locale, timeZone, "date"));
  } catch {
    return false;
  }
}

const line = (max: number) => z.string().max(max).overwrite(oneLine).min(1);

export const idInput = textInput(200).min(1);

export const contentFields = {
  template: textInput(100)
    .min(1)
    .optional()
    .describe("One of this installation's templates. It is rendered now, so a fault in it is refused now."),
  data: z.record(z.string(), z.unknown()).optional().describe("The template's variables."),
  locale: z
    .string()
    .max(35)
    .overwrite((tag) => tag.replaceAll("_", "-"))
    .refine((tag) => isKnown(tag, "UTC"), "must be a language tag, such as en or pt-BR")
    .optional()
    .describe("The recipient's language, such as `de` or `pt-BR`. The template's nearest is used."),
  timeZone: z
    .string()
    .max(64)
    .refine((zone) => isKnown("en", zone), "must be a time zone, such as Europe/Berlin")
    .optional()
    .describe("For times in the template, such as `Europe/Berlin`."),
  subject: line(998).optional().describe("With `html`, `text` or both, in place of a template."),
  html: z.string().min(1).optional(),
  text: z.string().min(1).optional(),
};

export type ContentInput = z.output<z.ZodObject<typeof contentFields>>;

/** These would add a recipient, or replace what the fields and the provider write. */
const RESERVED_HEADER =
  /^(from|sender|to|cc|bcc|reply-to|subject|return-path|received|dkim-signature|mime-version|(content|resent)-.*)$/i;

const isFreeHeader = (name: string): boolean => !RESERVED_HEADER.test(name) && !steersProvider(name);
const RESERVED = "is a header that Sendledger or the provider sets";

const headerName = (max: number) =>
  z
    .string()
    .max(max)
    .regex(/^[!-9;-~]+$/, "must be a header name: visible ASCII with no colon");

function withStandardValues<Value extends string | string[]>(headers: Record<string, Value>): Record<string, Value> {
  const standard = (name: string, value: string | string[]): string | string[] =>
    typeof value === "string" ? standardValue(name, value) : value.map((one) => standardValue(name, one));
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, standard(name, value) as Value]));
}

const party = z.string().overwrite(withReadName).pipe(sender);

const parties = z.array(party);

const replyAddresses = z
  .union([z.string(), z.array(z.string()).min(1).max(MOST_RECIPIENTS)], "must be an address, or a list of at most 50")
  .transform((given, context): string => {
    const { data, error } = parties.safeParse([given].flat());
    for (const { message, path } of error?.issues ?? [])
      context.addIssue({ code: "custom", message, path: Array.isArray(given) ? path : [] });
    return data?.join(", ") ?? z.NEVER;
  });

const attachment = section({
  filename: line(255),
  content: z.base64("must be base64").min(1),
  contentType: z
    .string()
    .max(200)
    .regex(/^[\w.+-]+\/[\w.+-]+(;[ -~]*)?$/, "must be a media type, such as application/pdf")
    .optional()
    .describe("Default: the type that its name tells."),
  contentId: z
    .string()
    .overwrite((id) => id.replace(/^<(.*)>$/, "$1"))
    .regex(USABLE_ID, "must be visible ASCII with no quotes or angle brackets, such as logo")
    .optional()
    .describe("Makes it an inline part, for `cid:` in the HTML."),
});

const withTypes = (files: z.output<typeof attachment>[]): typeof files =>
  files.map((file) => ({ ...file, contentType: file.contentType ?? (lookup(extname(file.filename)) || undefined) }));

const MOST_TAGS = 10;

const tagsInput = z
  .record(textInput(256).regex(/^[^:]+$/, "must be a name with no colon"), textInput(256))
  .refine((tags) => Object.keys(tags).length <= MOST_TAGS, `must have at most ${MOST_TAGS} names`);

export const messageInput = section({
  stream: z.string().describe("One of this installation's streams, such as `shipment`."),
  to: recipientsInput.describe(
    "`ann@example.com` or `Ann Lee <ann@example.com>`, or a list. With `cc` and `bcc`, 50 in all.",
  ),
  cc: recipientsInput.optional(),
  bcc: recipientsInput.optional(),
  ...contentFields,
  accountId: idInput.optional().describe("The recipient's account in your app, for support to search by."),
  reference: idInput.optional().describe("What it is about, such as an order number, for support to search by."),
  from: party.optional().describe("An address, or `Name <address>`. Default: the stream's."),
  replyTo: replyAddresses.optional().describe("As `from`, or a list."),
  headers: z
    .record(headerName(76).refine(isFreeHeader, RESERVED), line(900))
    .superRefine((headers, context) => {
      for (const [name, value] of Object.entries(headers))
        if (steersRelay(name, value)) context.addIssue({ code: "custom", message: RESERVED, path: [name] });
    })
    .overwrite(withStandardValues)
    .optional()
    .describe("More headers, by name."),
  attachments: z
    .array(attachment)
    .max(20)
    .overwrite(withTypes)
    .optional()
    .describe("Each with its `content` in base64."),
  tags: tagsInput
    .optional()
    .describe("Up to 10 names with text values. They come back in the message and its webhooks."),
  collapseKey: idInput
    .optional()
    .describe("Of one recipient's unsent messages with this key, only the highest `sequence` goes."),
  sequence: z.int().optional().describe("Default: the latest to arrive is the highest."),
  sendAt: timeInput.optional().describe("Not before this time."),
  expiresAt: timeInput.optional().describe("Not after this time. Default: 24 hours after the send time."),
});

/** A mail that other software wrote is looser: it may lack a subject or a `to`, and a long thread has long headers. */
export const relayedInput = messageInput
  .extend({
    to: recipientsInput.optional(),
    subject: line(998).default(""),
    headers: z
      .record(
        headerName(900).refine((name) => isFreeHeader(name) || /^sender$/i.test(name), RESERVED),
        z.union([line(16_000), z.array(line(16_000))], "must be at most 16000 characters"),
      )
      .overwrite(withStandardValues),
    attachments: z
      .array(attachment.extend({ content: z.base64("must be base64") }))
      .max(100)
      .overwrite(withTypes),
  })
  .transform((input) => ({ ...input, labels: Object.keys(input.headers).filter(isLabel) }));

export type MessageInput = z.output<typeof messageInput> | z.output<typeof relayedInput>;

/** Many clients write null for a field that they leave out. */
export function withoutNulls(request: unknown): unknown {
  if (typeof request !== "object" || request === null || Array.isArray(request)) return request;
  return Object.fromEntries(Object.entries(request).filter(([, value]) => value !== null));
}

export function checkKey(key: unknown, field: string): string {
  if (key === undefined || key === null || key === "") {
    throw new Problem(
      "missing_idempotency_key",
      `${field} is required. Derive it from what the message is about, never from the attempt.`,
      { field },
    );
  }
  if (typeof key !== "string" || !/^[!-~]{1,200}$/.test(key)) {
    throw new Problem("invalid_field", `${field} must be 1 to 200 visible ASCII characters.`, { field });
  }
  if (key.startsWith("sl:"))
    throw new Problem("invalid_field", `${field} must not start with "sl:", which is reserved.`, { field });
  return key;
}
