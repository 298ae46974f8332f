import { and, eq, gte, inArray, isNull, or, type SQL } from "drizzle-orm";
import { deliveries, messages } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import type { Context } from "@/lib/ledger/context";

/** The messages that these entries stopped, and the ones whose failure made them, as far as they are still stopped. */
export function blockedBy({ db }: Context, entries: SQL | undefined) {
  return db
    .selectDistinct({ id: deliveries.id })
    .from(suppressions)
    .innerJoin(messages, eq(messages.addressHash, suppressions.addressHash))
    .innerJoin(deliveries, eq(deliveries.id, messages.id))
    .where(
      and(
        entries,
        inArray(deliveries.reason, ["suppressed", "invalid_recipient", "provider_suppressed"]),
        or(isNull(suppressions.stream), eq(suppressions.stream, deliveries.stream)),
        or(eq(suppressions.messageId, deliveries.id), gte(deliveries.changedAt, suppressions.createdAt)),
      ),
    );
}
