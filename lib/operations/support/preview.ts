import { recordReading } from "@/lib/access/audit-log";
import { Problem } from "@/lib/base/errors";
import { getMessage } from "@/lib/intake/messages/get";
import { readContent } from "@/lib/ledger/content";
import { type Context, report } from "@/lib/ledger/context";
import { messageIdOf } from "@/lib/policy/request";
import { hideSecrets, type MailView } from "./hide-secrets";

export async function previewMessage(ctx: Context, id: string): Promise<MailView> {
  const content = await report(ctx, async (read) => {
    const message = await getMessage(read, id);
    if (message.secret) throw new Problem("content_removed", "This mail is secret, so nobody can preview it.");
    return readContent(read, messageIdOf(message));
  });
  if (!content) throw new Problem("content_removed", "Retention has removed this message's content. Its record stays.");
  await recordReading(ctx, "mail.preview", id.toLowerCase());
  return hideSecrets(content.mail, content.secrets);
}
