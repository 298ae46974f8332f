import { and, eq, isNotNull } from "drizzle-orm";
import { anyId, anyText } from "@/db/database";
import { attempts } from "@/db/schema/attempts";
import { receipts } from "@/db/schema/evidence";
import { deliveries } from "@/db/schema/messages";
import { parseAddress } from "@/lib/base/address";
import { storableId } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { hasCopies, messageIdOf, withTheirCopies } from "@/lib/ledger/copies";
import { readTag, tagOf } from "@/lib/policy/delivery";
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

/** Keeps the events that name both a request which went to this provider and an address of that message. */
export async function borneOut(
  ctx: Context,
  provider: string,
  hearsay: readonly ProviderEvent[],
): Promise<ProviderEvent[]> {
  const ids = hearsay.flatMap(({ tag }) => readTag(tag ?? "")?.id ?? []);
  if (ids.length === 0) return [];
  const requests = await ctx.db
    .select({ lead: deliveries, round: attempts.round })
    .from(attempts)
    .innerJoin(deliveries, eq(deliveries.id, attempts.messageId))
    .where(and(anyId(attempts.messageId, ids), eq(attempts.provider, provider)));
  const leads = requests.map(({ lead }) => lead);
  const everyone = [...leads, ...(await withTheirCopies(ctx, leads))];
  return hearsay.filter(({ tag, recipient, presumed }) => {
    const lead = requests.find(({ lead, round }) => tagOf(lead.id, round) === tag)?.lead;
    const address = parseAddress(recipient ?? "");
    if (!lead || !address || (presumed && hasCopies(lead))) return false;
    const hash = ctx.vault.hash("address", address.folded);
    return everyone.some((one) => messageIdOf(one) === messageIdOf(lead) && one.addressHash === hash);
  });
}
