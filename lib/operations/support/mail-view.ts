import { lookup } from "mime-types";
import { z } from "zod";
import {
  formatSender,
  formatSenders,
  maskAddress,
  maskAddressesIn,
  parseSenders,
  type Sender,
} from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { redact } from "@/lib/base/redact";
import { readSubscription } from "@/lib/intake/messages/unsubscribe";
import type { Context } from "@/lib/ledger/context";
import { byKind, headerOf, joinedHeaders, recipientsOf } from "@/lib/providers/common/adapter";
import { mediaTypeOf } from "@/lib/providers/common/attachments";
import type { Attachment, Mail } from "@/lib/providers/provider";

const attachmentView = z.object({
  filename: z.string().nullable(),
  contentType: z.string(),
  size: z.int().describe("In bytes."),
  inline: z.boolean().describe("The HTML can show it, by `cid:`."),
});

export const mailView = z.object({
  readable: z.boolean().describe("If not, this is an outline: the sender, and each file's type and size."),
  from: z.string(),
  subject: z.string(),
  html: z.string().nullable(),
  text: z.string().nullable(),
  headers: z.record(z.string(), z.string()).describe("Its To, Cc, Bcc and Reply-To, and its own headers."),
  attachments: z.array(attachmentView),
});
export type MailView = z.output<typeof mailView>;

export interface MailFile {
  filename: string;
  contentType: string;
  bytes: Buffer;
}

/** Without its parameters, one of which can be the file's name. */
const typeOf = ({ contentType, filename }: Attachment): string =>
  mediaTypeOf(contentType) || lookup(filename) || "application/octet-stream";

const filesOf = ({ attachments = [] }: Mail): MailView["attachments"] =>
  attachments.map((file) => ({
    filename: file.filename,
    contentType: typeOf(file),
    size: Buffer.byteLength(file.content, "base64"),
    inline: file.contentId !== undefined,
  }));

function headersOf(mail: Mail): Record<string, string> {
  const { to, cc, bcc } = byKind([...recipientsOf(mail), ...(mail.onlyShown ?? [])], formatSender);
  return {
    ...(to && { To: to.join(", ") }),
    ...(cc && { Cc: cc.join(", ") }),
    ...(bcc && { Bcc: bcc.join(", ") }),
    ...(mail.replyTo && { "Reply-To": mail.replyTo }),
    ...joinedHeaders(mail),
  };
}

export function presentMail(mail: Mail): MailView {
  const { from, subject, html = null, text = null } = mail;
  return { readable: true, from, subject, html, text, headers: headersOf(mail), attachments: filesOf(mail) };
}

export function presentOutline(mail: Mail): MailView {
  const attachments = filesOf(mail).map((file) => ({ ...file, filename: null }));
  return { readable: false, from: mail.from, subject: "", html: null, text: null, headers: {}, attachments };
}

const masked = <Named extends Sender>(one: Named): Named => ({
  ...one,
  name: one.name && maskAddressesIn(one.name),
  address: maskAddress(one.address),
});

/** A mail for someone other than its recipient: its headers name nobody, and its unsubscribe link leads nowhere. */
export function forOperators(ctx: Context, mail: Mail): Mail {
  // The token and not the link, which a template may have escaped.
  const token = /\/unsubscribe\/([\w-]+)>/.exec(headerOf(mail, "List-Unsubscribe") ?? "")?.[1];
  const hide = (text: string): string =>
    token && readSubscription(ctx, token) ? text.replaceAll(token, "hidden") : text;
  const headers = Object.entries(joinedHeaders(mail) ?? {}).map(([name, value]) => [name, redact(hide(value))]);
  return {
    ...mail,
    to: maskAddress(mail.to),
    recipients: mail.recipients?.map(masked),
    onlyShown: mail.onlyShown?.map(masked),
    replyTo: formatSenders(parseSenders(mail.replyTo).map(masked)),
    subject: maskAddressesIn(mail.subject),
    html: mail.html && hide(mail.html),
    text: mail.text && hide(mail.text),
    headers: Object.fromEntries(headers),
  };
}

export function fileOf({ attachments = [] }: Mail, index: string): MailFile {
  const file = /^\d+$/.test(index) ? attachments[Number(index)] : undefined;
  if (!file) throw new Problem("not_found", `Files are numbered from 0, and this mail has ${attachments.length}.`);
  return { filename: file.filename, contentType: typeOf(file), bytes: Buffer.from(file.content, "base64") };
}
