import type { DeliveryRow } from "@/db/schema/messages";
import type { Content } from "@/lib/ledger/content";
import type { Context } from "@/lib/ledger/context";
import type { Rerendered } from "@/lib/ledger/write-messages";
import { compose } from "./compose";

/** The stored data under today's template and sender. Mail that came ready-made keeps its text. */
export function rerender(ctx: Context, { id, stream, canary }: DeliveryRow, content: Content): Rerendered {
  const { to, headers, attachments, subject, html, text } = content.mail;
  const readyMade = content.source.template ? {} : { subject, html, text };
  const { mail, templateVersion, locale } = compose(
    ctx,
    { ...content.source, ...readyMade, stream, to, headers, attachments },
    canary,
  );
  return { id, sealed: ctx.vault.seal<Content>({ ...content, mail }), templateVersion, locale };
}
