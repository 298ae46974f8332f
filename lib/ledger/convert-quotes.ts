import { and, eq, ne, notInArray } from "drizzle-orm";
import { anyId, anyText, type Db } from "@/db/database";
import { attempts } from "@/db/schema/attempts";
import { events } from "@/db/schema/evidence";
import { deliveries } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import { type Quotable, withoutQuotes } from "@/lib/base/quotes";
import { redact } from "@/lib/base/redact";
import { MESSAGE_ID, ofMessages } from "./messages/copies";

/** Takes these messages' words out of the failures that an earlier release stored, and out of the suppressions made from them. */
export async function convertQuotes(
  db: Db,
  messageIds: readonly string[],
  mailOf: (messageId: string) => Quotable | undefined,
): Promise<void> {
  const addresses = await db
    .select({ id: deliveries.id, messageId: MESSAGE_ID, addressHash: deliveries.addressHash })
    .from(deliveries)
    .where(ofMessages(messageIds));
  const byId = new Map(addresses.map((address) => [address.id, address]));
  const ids = [...byId.keys()];
  const quoted = new Set<string>();
  const cleaned = (text: string | null, id: string | null): string | null => {
    const address = byId.get(id ?? "");
    const mail = text && address && mailOf(address.messageId);
    if (!mail) return text;
    const clean = withoutQuotes(redact(text), mail);
    if (clean !== text) quoted.add(address.addressHash);
    return clean;
  };

  const failed = and(anyId(attempts.messageId, ids), ne(attempts.outcome, "accepted"));
  for (const { messageId, number, body: stored } of await db.select().from(attempts).where(failed)) {
    const [body, own] = [
      cleaned(stored, messageId),
      and(eq(attempts.messageId, messageId), eq(attempts.number, number)),
    ];
    if (body !== stored) await db.update(attempts).set({ body }).where(own);
  }
  const told = and(anyId(events.messageId, ids), notInArray(events.type, ["accepted", "delivered"]));
  for (const { keyHash, messageId, diagnostic: stored } of await db.select().from(events).where(told)) {
    const diagnostic = cleaned(stored, messageId);
    if (diagnostic !== stored) await db.update(events).set({ diagnostic }).where(eq(events.keyHash, keyHash));
  }
  if (quoted.size === 0) return;
  const theirs = anyText(suppressions.addressHash, [...quoted]);
  for (const entry of await db.select().from(suppressions).where(theirs)) {
    const causes = entry.causes?.map((cause) => ({ ...cause, diagnostic: cleaned(cause.diagnostic, cause.messageId) }));
    const diagnostic = cleaned(entry.diagnostic, entry.messageId);
    await db.update(suppressions).set({ diagnostic, causes }).where(eq(suppressions.id, entry.id));
  }
}
