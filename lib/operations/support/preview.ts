import { recordReading } from "@/lib/access/audit-log";
import { Problem } from "@/lib/base/errors";
import { getMessage } from "@/lib/intake/messages/get";
import { apply } from "@/lib/ledger/apply";
import { type Context, report, transact } from "@/lib/ledger/context";
import { readContent } from "@/lib/ledger/messages/content";
import { isReadable } from "@/lib/ledger/messages/readable";
import type { MessageView } from "@/lib/ledger/messages/views";
import { messageIdOf } from "@/lib/policy/request";
import type { Mail } from "@/lib/providers/provider";
import { framedHtml } from "./mail-html";
import { fileOf, forOperators, type MailFile, type MailView, presentMail, presentOutline } from "./mail-view";

async function mailOf(ctx: Context, message: MessageView): Promise<Mail> {
  const content = await report(ctx, (read) => readContent(read, messageIdOf(message)));
  if (!content)
    throw new Problem(
      "content_removed",
      "Retention or an erasure has removed this message's content. Its record stays.",
    );
  return forOperators(ctx, content.mail);
}

async function readableMail(ctx: Context, id: string): Promise<Mail> {
  const message = await getMessage(ctx, id);
  if (isReadable(ctx, message)) return mailOf(ctx, message);
  throw new Problem("forbidden", `Nobody can read this mail, since its stream, ${message.stream}, is not readable.`);
}

export async function previewMessage(ctx: Context, id: string): Promise<MailView> {
  const message = await getMessage(ctx, id);
  if (message.secret) throw new Problem("content_removed", "This mail is secret, so nobody can preview it.");
  const mail = await mailOf(ctx, message);
  await recordReading(ctx, "mail.preview", message.id);
  return isReadable(ctx, message) ? presentMail(mail) : presentOutline(mail);
}

export async function readMessageHtml(ctx: Context, id: string): Promise<string> {
  const mail = await readableMail(ctx, id);
  await recordReading(ctx, "mail.preview", id.toLowerCase());
  return framedHtml(mail);
}

export async function readMessageFile(ctx: Context, id: string, index: string): Promise<MailFile> {
  const file = fileOf(await readableMail(ctx, id), index);
  const detail = { file: Number(index) + 1 };
  await transact(ctx, (tx) => apply(tx, { audit: [{ action: "mail.download", subjectId: id.toLowerCase(), detail }] }));
  return file;
}
