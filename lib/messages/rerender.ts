import { sql } from "drizzle-orm";
import { assignments, rowSet } from "@/db/rows";
import { contents, type DeliveryRow, messages } from "@/db/schema/messages";
import type { Content } from "@/lib/ledger/content";
import type { Context } from "@/lib/ledger/context";
import { compose } from "./compose";

export interface Rerendered {
  id: string;
  sealed: Buffer;
  templateVersion: string | null;
  locale: string | null;
}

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

export async function saveRerendered({ db }: Context, rows: readonly Rerendered[]): Promise<void> {
  if (rows.length === 0) return;
  const sealed = rowSet(contents, ["id", "sealed"], rows, "next");
  await db.execute(
    sql`update ${contents} set sealed = next.sealed from ${sealed.source} where ${contents.id} = next.id`,
  );
  const versions = rowSet(messages, ["id", "templateVersion", "locale"], rows, "next");
  await db.execute(
    sql`update ${messages} set ${assignments(messages, ["templateVersion", "locale"], "next")} from ${versions.source} where ${messages.id} = next.id`,
  );
}
