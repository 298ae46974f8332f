import { and, eq, inArray, isNull, not, or, type SQL, sql } from "drizzle-orm";
import { deliveries, messages } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import type { Context } from "@/lib/ledger/context";
import { DELIVERY, isSuppressed } from "@/lib/ledger/suppressions/suppressed";

/** Of a verification's messages only the newest is still wanted, and none once it has ended. */
export const IS_WANTED = sql`(deliveries.verification_id is null or exists (select from verifications
  where verifications.id = deliveries.verification_id and message_id = deliveries.id and not final))`;

/** The address was free for a while after the message was stopped, and nobody chose to send it then. */
const WAS_LEFT = sql`exists (select from suppressions earlier
  where earlier.address_hash = suppressions.address_hash and earlier.id < suppressions.id
    and (earlier.stream is null or earlier.stream = ${DELIVERY.stream})
    and earlier.lifted_at > deliveries.changed_at
    and (earlier.lifted_at < suppressions.created_at or earlier.stream is not distinct from suppressions.stream))`;

/** A provider's refusal belongs to the entry that it made or strengthened. One that came later did not stop that mail. */
const IS_ITS_FAILURE = sql`(suppressions.message_id = deliveries.id
  or suppressions.causes @> jsonb_build_array(jsonb_build_object('messageId', deliveries.id))
  or suppressions.source not in ('import', 'provider') and suppressions.created_at <= deliveries.changed_at)`;

/** Each of these entries with each message that it stopped or whose failure made it, as far as that is still stopped. */
export function blockedBy({ db }: Context, entries: SQL | undefined) {
  return db
    .select({ entryId: sql<string>`${suppressions.id}`.as("entry_id"), id: deliveries.id })
    .from(suppressions)
    .innerJoin(messages, eq(messages.addressHash, suppressions.addressHash))
    .innerJoin(deliveries, eq(deliveries.id, messages.id))
    .where(
      and(
        entries,
        or(
          eq(deliveries.reason, "suppressed"),
          and(inArray(deliveries.reason, ["invalid_recipient", "provider_suppressed"]), IS_ITS_FAILURE),
        ),
        or(isNull(suppressions.stream), eq(suppressions.stream, DELIVERY.stream)),
        IS_WANTED,
        not(WAS_LEFT),
      ),
    );
}

/** The messages that these entries blocked, and that no entry blocks now. */
export async function freedBy(ctx: Context, entries: SQL): Promise<string[]> {
  const rows = await blockedBy(ctx, and(entries, not(isSuppressed(DELIVERY))));
  return [...new Set(rows.map(({ id }) => id))];
}
