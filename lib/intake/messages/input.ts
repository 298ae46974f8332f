import { z } from "zod";
import { oneLine } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { textInput, timeInput } from "@/lib/base/parse";
import { formatFor } from "@/lib/intake/templates/when";
import { section, sender } from "@/lib/settings/fields";
import { recipientsInput } from "./recipients";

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
  /^(from|sender|to|cc|bcc|reply-to|subject|return-path|received|dkim-signature|mime-version|(content|resent)-.*|x-smtpapi|x-mailgun-.*|x-ses-.*|x-pm-.*)$/i;

const isFreeHeader = (name: string): boolean => !RESERVED_HEADER.test(name);
const RESERVED = "is a header that Sendledger or the provider sets";

const headerName = z
  .string()
  .regex(/^[A-Za-z0-9-]{1,76}$/, "must be a header name: letters, digits and dashes")
  .refine(isFreeHeader, RESERVED);

const attachment = section({
  filename: line(255),
  content: z.base64("must be base64").min(1),
  contentType: z
    .string()
    .max(200)
    .regex(/^[\w.+-]+\/[\w.+-]+(;[ -~]*)?$/, "must be a media type, such as application/pdf")
    .optional(),
  contentId: z
    .string()
    .overwrite((id) => id.replace(/^<(.*)>$/, "$1"))
    .regex(/^[!#-;=?-~]{1,250}$/, "must be visible ASCII with no quotes or angle brackets, such as logo")
    .optional()
    .describe("Makes it an inline part, for `cid:` in the HTML."),
});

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
  from: sender.optional().describe("An address, or `Name <address>`. Default: the stream's."),
  replyTo: sender.optional(),
  headers: z.record(headerName, line(900)).optional().describe("More headers, by name."),
  attachments: z.array(attachment).max(20).optional().describe("Each with its `content` in base64."),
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

/** A mail that came whole, by SMTP, is looser: it may lack a subject or a `to`, and a long thread has long headers. */
export const relayedInput = messageInput.extend({
  to: recipientsInput.optional(),
  subject: line(998).default(""),
  headers: z.record(z.string().refine(isFreeHeader, RESERVED), line(16_000)),
  attachments: z.array(attachment.extend({ content: z.string() })).max(100),
});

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
