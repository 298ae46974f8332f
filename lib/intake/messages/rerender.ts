import type { DeliveryRow } from "@/db/schema/messages";
import { forApp } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { type Content, sealContent, sealHeading } from "@/lib/ledger/messages/content";
import type { Rerendered } from "@/lib/ledger/messages/write-messages";
import { senderColumns } from "@/lib/ledger/providers/sender-holds";
import { messageIdOf } from "@/lib/policy/request";
import { compose } from "./compose";

/** The stored data under today's template and sender. Mail that came ready-made keeps its text. */
export function rerender(ctx: Context, delivery: DeliveryRow, content: Content): Rerendered {
  const { stream, canary } = delivery;
  const { from, replyTo, subject, html, text, ...kept } = content.mail;
  const readyMade = content.source.template ? {} : { subject, html, text };
  const { mail, templateVersion, locale } = compose(
    forApp(ctx, delivery.app),
    { ...content.source, ...readyMade, ...kept, stream },
    canary,
  );
  return {
    id: messageIdOf(delivery),
    sealed: sealContent(ctx.vault, { ...content, mail }),
    heading: sealHeading(ctx.vault, mail),
    sender: senderColumns(ctx, mail),
    templateVersion,
    locale,
  };
}
