import { and, isNull, sql } from "drizzle-orm";
import { anyId, anyText, query } from "@/db/database";
import { assignments, insertRows, rowSet } from "@/db/rows";
import { type SuppressionRow, suppressions } from "@/db/schema/suppressions";
import type { Address } from "@/lib/base/address";
import { newId } from "@/lib/base/ids";
import { storableBody } from "@/lib/base/redact";
import type { Sealed, Vault } from "@/lib/base/vault";
import { type Cause, causesOf, isImported, liftedAt, repeats, strongestFirst } from "@/lib/policy/suppression";
import type { Context } from "../context";
import { erasedAmong, withMail } from "../removal/erased";

/** An address as an entry holds it. One that was erased has the hash alone. */
export interface StoredAddress {
  hash: string;
  sealed?: Sealed<string>;
  domain?: string;
}

export const storedAddress = (vault: Vault, { folded, domain }: Address): StoredAddress => ({
  hash: vault.hash("address", folded),
  sealed: vault.seal(folded),
  domain,
});

export interface NewSuppression extends Pick<SuppressionRow, "reason" | "stream" | "source"> {
  address: Address | StoredAddress;
  messageId?: string | null;
  importId?: string;
  diagnostic?: string | null;
  observed?: boolean;
  /** When its cause happened, if not now. A lift since then stands. */
  causedAt?: number;
}

export interface Lift {
  /** Locked by the caller. */
  entry: SuppressionRow;
  /** The causes that go on standing. Without any, the entry is lifted. */
  keeping?: readonly Cause[];
}

interface Draft {
  row: SuppressionRow;
  causedAt?: number;
}

const keyOf = ({ addressHash, stream, observed }: SuppressionRow): string => `${addressHash} ${stream} ${observed}`;

const ofAddresses = (rows: readonly SuppressionRow[]) =>
  anyText(
    suppressions.addressHash,
    rows.map(({ addressHash }) => addressHash),
  );

function draftOf({ vault, clock }: Context, given: NewSuppression): Draft {
  const { address, causedAt, diagnostic } = given;
  const now = clock.now();
  const stored = "hash" in address ? address : storedAddress(vault, address);
  const row = {
    id: newId(now),
    createdAt: now,
    version: 1,
    addressHash: stored.hash,
    address: stored.sealed ?? null,
    domain: stored.domain ?? null,
    stream: given.stream,
    reason: given.reason,
    source: given.source,
    messageId: given.messageId ?? null,
    importId: given.importId ?? null,
    diagnostic: diagnostic ? storableBody(diagnostic) : null,
    causes: null,
    liftedCauses: null,
    observed: given.observed ?? false,
    liftedAt: null,
  };
  return { row, causedAt };
}

/** An erased address is suppressed as a hash alone, until the app mails it again. */
async function respectErasures(tx: Context, drafts: Draft[]): Promise<Draft[]> {
  const erased = await erasedAmong(
    tx,
    drafts.map(({ row }) => row.addressHash),
  );
  if (erased.size === 0) return drafts;
  const mailed = await withMail(tx, [...erased.keys()]);
  return drafts.flatMap(({ row, causedAt }) => {
    const erasure = erased.get(row.addressHash);
    if (!erasure || (mailed.has(row.addressHash) && row.address)) return { row, causedAt };
    if (causedAt !== undefined && causedAt <= (erasure.liftedAt ?? -1)) return [];
    return { row: { ...row, address: null, domain: null, diagnostic: null }, causedAt };
  });
}

async function respectLifts({ db }: Context, drafts: Draft[]): Promise<SuppressionRow[]> {
  const late = drafts.filter(({ causedAt }) => causedAt !== undefined).map(({ row }) => row);
  const earlier = late.length > 0 ? await db.select().from(suppressions).where(ofAddresses(late)) : [];
  const wasLifted = ({ row, causedAt }: Draft): boolean =>
    causedAt !== undefined &&
    earlier.some(
      (entry) =>
        entry.addressHash === row.addressHash &&
        entry.stream === row.stream &&
        causedAt <= (liftedAt(entry, row.reason) ?? -1),
    );
  return drafts.filter((draft) => !wasLifted(draft)).map(({ row }) => row);
}

export function withCauses(entry: SuppressionRow, given: readonly Cause[]): SuppressionRow {
  const causes = strongestFirst(given);
  return { ...entry, ...causes[0], createdAt: entry.createdAt, causes, version: entry.version + 1 };
}

const CHANGING = [
  "version",
  "address",
  "domain",
  "reason",
  "source",
  "messageId",
  "importId",
  "diagnostic",
  "causes",
  "liftedCauses",
] as const;

/** The entries must be locked. */
export async function saveEntries({ db }: Context, entries: readonly SuppressionRow[]): Promise<void> {
  if (entries.length === 0) return;
  const { source } = rowSet(suppressions, ["id", ...CHANGING], entries, "next");
  const ids = entries.map(({ id }) => id);
  await db.execute(sql`update suppressions set ${assignments(suppressions, CHANGING, "next")} from ${source}
    where suppressions.id = next.id and ${anyId(suppressions.id, ids)}`);
}

/** Makes an entry of each row, or a further cause of the entry that stands in its place. */
async function store(tx: Context, rows: readonly SuppressionRow[]): Promise<SuppressionRow[]> {
  if (rows.length === 0) return [];
  // In one order, so that two writers of the same addresses cannot deadlock.
  const inserted = await query<{ id: string }>(
    tx.db,
    sql`${insertRows(suppressions, rows)} order by address_hash, id on conflict do nothing returning id`,
  );
  if (inserted.length === rows.length) return [...rows];
  const ids = new Set(inserted.map(({ id }) => id));
  const further = rows.filter(({ id }) => !ids.has(id));
  const locked = await tx.db
    .select()
    .from(suppressions)
    .where(and(ofAddresses(further), isNull(suppressions.liftedAt)))
    .orderBy(suppressions.id)
    .for("update");
  const standing = new Map(locked.map((entry) => [keyOf(entry), entry]));
  const changed = new Map<string, SuppressionRow>();
  for (const row of further) {
    const entry = standing.get(keyOf(row));
    if (!entry || causesOf(entry).some((known) => repeats(row, known))) continue;
    const named = { ...entry, address: entry.address ?? row.address, domain: entry.domain ?? row.domain };
    const next = withCauses(named, [...causesOf(entry), ...causesOf(row)]);
    standing.set(keyOf(row), next);
    changed.set(next.id, next);
  }
  await saveEntries(tx, [...changed.values()]);
  const liftedMeanwhile = further.filter((row) => !standing.has(keyOf(row)));
  const made = rows.filter(({ id }) => ids.has(id) && !changed.has(id));
  return [...made, ...changed.values(), ...(await store(tx, liftedMeanwhile))];
}

/** Gives the entries that are new, or that gained a cause. */
export async function writeSuppressions(tx: Context, entries: readonly NewSuppression[]): Promise<SuppressionRow[]> {
  if (entries.length === 0) return [];
  const drafts = entries.map((entry) => draftOf(tx, entry));
  return store(tx, await respectLifts(tx, await respectErasures(tx, drafts)));
}

function withoutLifted(entry: SuppressionRow, keeping: readonly Cause[], now: number): SuppressionRow {
  const gone = causesOf(entry).filter((cause) => !isImported(cause) && !keeping.some((kept) => repeats(cause, kept)));
  const liftedCauses = { ...entry.liftedCauses, ...Object.fromEntries(gone.map(({ reason }) => [reason, now])) };
  return withCauses({ ...entry, liftedCauses }, keeping);
}

/** Gives the entries that no longer stand. */
export async function writeLifts(tx: Context, lifts: readonly Lift[]): Promise<SuppressionRow[]> {
  const now = tx.clock.now();
  await saveEntries(
    tx,
    lifts.flatMap(({ entry, keeping }) => (keeping?.length ? withoutLifted(entry, keeping, now) : [])),
  );
  const lifted = lifts.flatMap(({ entry, keeping }) =>
    keeping?.length ? [] : { ...entry, liftedAt: now, version: entry.version + 1 },
  );
  const ids = lifted.map(({ id }) => id);
  if (ids.length > 0)
    await tx.db
      .update(suppressions)
      .set({ liftedAt: now, version: sql`version + 1` })
      .where(anyId(suppressions.id, ids));
  return lifted;
}
