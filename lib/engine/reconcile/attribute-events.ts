import { and, eq, isNotNull, or } from "drizzle-orm";
import { anyId, anyText } from "@/db/database";
import { attempts } from "@/db/schema/attempts";
import { receipts } from "@/db/schema/evidence";
import { deliveries } from "@/db/schema/messages";
import { parseAddress } from "@/lib/base/address";
import { storableId } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { hasCopies, MESSAGE_ID, ofMessages } from "@/lib/ledger/messages/copies";
import { messageIdOf, readTag } from "@/lib/policy/request";
import type { ProviderEvent } from "@/lib/providers/provider";

/** Takes the address off an event that only presumes it, where the mail had others. */
export async function withoutGuesses(
  { db }: Context,
  provider: string,
  reported: readonly ProviderEvent[],
): Promise<readonly ProviderEvent[]> {
  const ids = reported.flatMap(({ presumed, providerMessageId }) => (presumed && storableId(providerMessageId)) || []);
  if (ids.length === 0) return reported;
  const rows = await db
    .select({ id: receipts.providerMessageId })
    .from(receipts)
    .innerJoin(deliveries, eq(deliveries.id, receipts.messageId))
    .where(and(eq(receipts.provider, provider), anyText(receipts.providerMessageId, ids), isNotNull(deliveries.kind)));
  // Under another key, or it would pass for a repeat of the event that does name that address.
  return reported.map((event) =>
    event.presumed && rows.some(({ id }) => id === event.providerMessageId)
      ? { ...event, key: `${event.key} anyone`, recipient: null }
      : event,
  );
}

/**
 * Keeps the events that name both a request which went to this provider and an address of that message. A complaint
 * about mail with one address is that person's, whatever stands in the address's place.
 */
export async function borneOut(
  ctx: Context,
  provider: string,
  hearsay: readonly ProviderEvent[],
): Promise<ProviderEvent[]> {
  const ids = hearsay.flatMap(({ tag }) => readTag(tag ?? "")?.id ?? []);
  if (ids.length === 0) return [];
  const addresses = await ctx.db
    .select({ messageId: MESSAGE_ID, id: deliveries.id, itemId: deliveries.itemId })
    .from(deliveries)
    .where(or(anyId(deliveries.id, ids), anyId(deliveries.itemId, ids)));
  const sent = await ctx.db
    .select({ delivery: deliveries, round: attempts.round })
    .from(attempts)
    .innerJoin(deliveries, eq(deliveries.id, attempts.messageId))
    .where(and(ofMessages(addresses.map(({ messageId }) => messageId)), eq(attempts.provider, provider)));
  return hearsay.flatMap((event) => {
    const { type, tag, recipient, presumed } = event;
    const item = readTag(tag ?? "");
    const messageId = addresses.find(({ id, itemId }) => item && (id === item.id || itemId === item.id))?.messageId;
    const mailed = sent.flatMap(({ delivery, round }) =>
      messageIdOf(delivery) === messageId && round === item?.round ? delivery : [],
    );
    const isAlone = mailed.length > 0 && !mailed.some(hasCopies);
    if (type === "complained" && isAlone) return { ...event, key: `${tag} complained`, recipient: null };
    const hash = ctx.vault.hash("address", parseAddress(recipient ?? "")?.folded ?? "");
    return (isAlone || !presumed) && mailed.some(({ addressHash }) => addressHash === hash) ? event : [];
  });
}
