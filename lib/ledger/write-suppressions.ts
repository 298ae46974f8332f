import { and, isNotNull, isNull, sql } from "drizzle-orm";
import { anyId, anyText, query } from "@/db/database";
import { assignments, insertRows, rowSet } from "@/db/rows";
import { type SuppressionRow, suppressions } from "@/db/schema/suppressions";
import type { Address } from "@/lib/base/address";
import { newId } from "@/lib/base/ids";
import { storableBody } from "@/lib/base/redact";
import type { Context } from "./context";

export interface NewSuppression extends Pick<SuppressionRow, "reason" | "stream" | "source"> {
  address: Address;
  messageId?: string | null;
  diagnostic?: string | null;
  observed?: boolean;
  /** When its cause happened, if not now. A lift since then stands. */
  causedAt?: number;
}

/** Adds the entries that are not there yet, and gives the ids of those that it added or made complaints. */
export async function writeSuppressions(
  { db, vault, clock }: Context,
  entries: readonly NewSuppression[],
): Promise<string[]> {
  if (entries.length === 0) return [];
  const now = clock.now();
  const rows = entries.map(({ address, causedAt, ...entry }) => ({
    ...entry,
    id: newId(now),
    createdAt: now,
    version: 1,
    addressHash: vault.hash("address", address.folded),
    address: vault.seal(address.folded),
    domain: address.domain,
    diagnostic: entry.diagnostic ? storableBody(entry.diagnostic) : null,
    observed: entry.observed ?? false,
    causedAt,
  }));
  const lifted = await liftTimes(
    db,
    rows.filter(({ causedAt }) => causedAt !== undefined),
  );
  const standing = rows.filter(
    ({ addressHash, stream, causedAt }) =>
      causedAt === undefined || causedAt > (lifted.get(`${addressHash}:${stream}`) ?? -1),
  );
  // In one order, so that two writers of the same addresses cannot deadlock.
  const added = await query<{ id: string }>(
    db,
    sql`${insertRows(suppressions, standing)} order by address_hash, id on conflict do nothing returning id`,
  );
  const ids = new Set(added.map(({ id }) => id));
  // Only an admin may lift a complaint, so one must not vanish behind a lesser entry that stood first.
  const hidden = standing.filter(({ id, reason }) => reason === "complaint" && !ids.has(id));
  return [...new Set([...ids, ...(await raiseToComplaints(db, hidden))])];
}

async function raiseToComplaints(
  db: Context["db"],
  complaints: readonly (typeof suppressions.$inferInsert)[],
): Promise<string[]> {
  if (complaints.length === 0) return [];
  const cause = ["reason", "source", "messageId", "diagnostic"] as const;
  const { source } = rowSet(suppressions, ["addressHash", "stream", "observed", ...cause], complaints, "complaint");
  const raised = await query<{ id: string }>(
    db,
    sql`update suppressions set ${assignments(suppressions, cause, "complaint")} from ${source}
      where suppressions.address_hash = complaint.address_hash and suppressions.stream is not distinct from complaint.stream
        and suppressions.observed = complaint.observed and lifted_at is null and suppressions.reason <> 'complaint'
      returning suppressions.id`,
  );
  return raised.map(({ id }) => id);
}

async function liftTimes(db: Context["db"], rows: readonly { addressHash: string }[]): Promise<Map<string, number>> {
  if (rows.length === 0) return new Map();
  const lifts = await db
    .select({ addressHash: suppressions.addressHash, stream: suppressions.stream, liftedAt: suppressions.liftedAt })
    .from(suppressions)
    .where(
      and(
        anyText(
          suppressions.addressHash,
          rows.map(({ addressHash }) => addressHash),
        ),
        isNotNull(suppressions.liftedAt),
      ),
    )
    .orderBy(suppressions.liftedAt);
  return new Map(lifts.map(({ addressHash, stream, liftedAt }) => [`${addressHash}:${stream}`, liftedAt ?? 0]));
}

export async function writeLifts({ db, clock }: Context, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await db
    .update(suppressions)
    .set({ liftedAt: clock.now() })
    .where(and(anyId(suppressions.id, ids), isNull(suppressions.liftedAt)));
}
