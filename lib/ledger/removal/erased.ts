import { eq } from "drizzle-orm";
import { anyText } from "@/db/database";
import { type EventRow, receipts } from "@/db/schema/evidence";
import { messages } from "@/db/schema/messages";
import { type ErasureRow, erasures } from "@/db/schema/suppressions";
import type { Context } from "../context";

/** The erasures of these addresses, by hash. */
export async function erasedAmong({ db }: Context, hashes: readonly string[]): Promise<Map<string, ErasureRow>> {
  const rows = hashes.length > 0 ? await db.select().from(erasures).where(anyText(erasures.addressHash, hashes)) : [];
  return new Map(rows.map((row) => [row.addressHash, row]));
}

/** Those of these addresses that the ledger holds mail for. */
export async function withMail({ db }: Context, hashes: readonly string[]): Promise<Set<string>> {
  const rows = await db
    .selectDistinct({ hash: messages.addressHash })
    .from(messages)
    .where(anyText(messages.addressHash, hashes));
  return new Set(rows.map(({ hash }) => hash));
}

/** Takes the address, and the mail server's words, out of events about mail that was erased. Newer mail keeps them. */
export async function withoutErased(ctx: Context, events: readonly EventRow[]): Promise<readonly EventRow[]> {
  const erased = await erasedAmong(
    ctx,
    events.flatMap(({ addressHash }) => addressHash ?? []),
  );
  if (erased.size === 0) return events;
  const held = await ctx.db
    .select({ id: messages.id, providerMessageId: receipts.providerMessageId })
    .from(messages)
    .leftJoin(receipts, eq(receipts.messageId, messages.id))
    .where(anyText(messages.addressHash, [...erased.keys()]));
  const known = new Set(held.flatMap(({ id, providerMessageId }) => [id, providerMessageId ?? id]));
  return events.map((event) => {
    const isErased =
      erased.has(event.addressHash ?? "") && !known.has(event.messageId ?? event.providerMessageId ?? "");
    return isErased ? { ...event, recipient: null, diagnostic: null } : event;
  });
}
