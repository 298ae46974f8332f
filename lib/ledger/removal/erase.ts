import { and, eq, isNull, not, notInArray, type SQL, sql } from "drizzle-orm";
import { anyId, anyText } from "@/db/database";
import { audit } from "@/db/schema/audit";
import { events } from "@/db/schema/evidence";
import { lifts } from "@/db/schema/lifts";
import { deliveries, messages } from "@/db/schema/messages";
import { erasures, type SuppressionRow, suppressions } from "@/db/schema/suppressions";
import { verifications } from "@/db/schema/verifications";
import { webhooks } from "@/db/schema/webhooks";
import { messageIdOf } from "@/lib/policy/request";
import { type Cause, causesOf } from "@/lib/policy/suppression";
import { OPEN_STATES } from "@/lib/policy/vocabulary";
import type { Context } from "../context";
import { lockMessages, lockVerifications } from "../deliveries/lock";
import { firstRecipientOf, hasCopies, withCompany } from "../messages/copies";
import { DELIVERY } from "../suppressions/suppressed";
import { saveEntries, withCauses } from "../suppressions/write-suppressions";
import { eraseAddress, stoppedByErasing } from "./erase-copy";
import { removeMessages, removeVerifications } from "./remove";

export type Whom = { addressHash: string } | { accountHash: string; app: string };

interface Mail {
  id: string;
  addressHash: string;
  stream: string;
  /** It is one address of a mail that has several, of which the rest stays. */
  isPart: boolean;
}

/** All that an erasure takes. */
export interface Erasure {
  mail: Mail[];
  verificationIds: string[];
  /** Addresses that nobody else is known at. The notes about them go. */
  vacated: string[];
  /** Every address that loses anything. */
  addresses: string[];
  /** Entries that keep a hash alone, or that go if they block nothing. */
  entries: SuppressionRow[];
}

const idsOf = (rows: readonly { id: string }[]): string[] => rows.map(({ id }) => id);
const addressesOf = (rows: readonly { addressHash: string }[]): string[] => [
  ...new Set(rows.map(({ addressHash }) => addressHash)),
];

export const blocks = ({ liftedAt, observed }: SuppressionRow): boolean => liftedAt === null && !observed;

function findMail({ db }: Context, where: SQL | undefined) {
  const { id, addressHash, accountHash } = messages;
  return db
    .select({
      id,
      addressHash,
      accountHash,
      stream: sql<string>`${DELIVERY.stream}`,
      verificationId: deliveries.verificationId,
      isPart: sql<boolean>`${deliveries.kind} is not null`,
    })
    .from(messages)
    .innerJoin(deliveries, eq(deliveries.id, messages.id))
    .where(where);
}

const entriesAt = ({ db }: Context, addresses: readonly string[]) =>
  db.select().from(suppressions).where(anyText(suppressions.addressHash, addresses)).orderBy(suppressions.id);

async function ofAddress(ctx: Context, hash: string): Promise<Erasure> {
  const checks = await ctx.db.select().from(verifications).where(eq(verifications.addressHash, hash));
  return {
    mail: await findMail(ctx, eq(messages.addressHash, hash)),
    verificationIds: idsOf(checks),
    vacated: [hash],
    addresses: [hash],
    entries: await entriesAt(ctx, [hash]),
  };
}

const COPIED_FROM_AN_ACCOUNT = sql`exists (select from messages original where original.id = ${deliveries.copyOf} and original.account_hash is not null)`;

async function firstRecipientsOf(ctx: Context, accountHash: string): Promise<string[]> {
  const found = await ctx.db
    .select({ row: deliveries })
    .from(messages)
    .innerJoin(deliveries, eq(deliveries.id, messages.id))
    .where(eq(messages.accountHash, accountHash));
  const company = (
    await withCompany(
      ctx,
      found.map(({ row }) => row),
    )
  ).filter(hasCopies);
  return found.map(({ row }) => (firstRecipientOf(company.filter((one) => messageIdOf(one) === row.id)) ?? row).id);
}

async function ofAccount(ctx: Context, hash: string, app: string): Promise<Erasure> {
  const checks = await ctx.db.select().from(verifications).where(eq(verifications.accountHash, hash));
  const own = await findMail(ctx, anyId(deliveries.id, await firstRecipientsOf(ctx, hash)));
  // An address that it only tried to verify may be a stranger's.
  const theirs = addressesOf([
    ...checks.filter(({ verifiedAt }) => verifiedAt !== null),
    ...own.filter(({ verificationId }) => verificationId === null),
  ]);
  const isFinished = notInArray(deliveries.state, [...OPEN_STATES]);
  const nameless = and(
    anyText(messages.addressHash, theirs),
    isNull(messages.accountHash),
    eq(deliveries.app, app),
    isFinished,
    not(COPIED_FROM_AN_ACCOUNT),
  );
  const mail = [...own, ...(await findMail(ctx, nameless))];

  const addresses = addressesOf(mail);
  const left = await findMail(ctx, and(anyText(messages.addressHash, addresses), not(anyId(messages.id, idsOf(mail)))));
  const shared = addressesOf(left.filter((row) => row.accountHash !== null || !theirs.includes(row.addressHash)));
  const vacated = addresses.filter((address) => !shared.includes(address));
  const erased = new Set<string | null>(idsOf(mail));
  const entries = (await entriesAt(ctx, vacated)).filter(
    (entry) => theirs.includes(entry.addressHash) || causesOf(entry).every(({ messageId }) => erased.has(messageId)),
  );
  return { mail, verificationIds: idsOf(checks), vacated, addresses, entries };
}

/** Reads only, so that a preview and the erasure agree. */
export const planErasure = (ctx: Context, whom: Whom): Promise<Erasure> =>
  "addressHash" in whom ? ofAddress(ctx, whom.addressHash) : ofAccount(ctx, whom.accountHash, whom.app);

/** How many of other people's unsent deliveries it stops. */
export async function countStopped(ctx: Context, { mail }: Erasure): Promise<number> {
  const rows = await ctx.db
    .select()
    .from(deliveries)
    .where(anyId(deliveries.id, idsOf(mail)));
  const company = await withCompany(ctx, rows);
  const stopped = new Set(
    rows.filter((row) => hasCopies(row) || row.batchId).flatMap((row) => idsOf(stoppedByErasing(row, company))),
  );
  for (const { id } of mail) stopped.delete(id);
  return stopped.size;
}

/** Their own entries keep a hash alone. Anyone else's forget what the erased mail said. */
async function scrubEntries(tx: Context, { mail, addresses, entries }: Erasure): Promise<void> {
  const [theirs, erased] = [new Set(idsOf(entries)), new Set<string | null>(idsOf(mail))];
  const scrubbed = (await entriesAt(tx, addresses).for("update")).flatMap((entry) => {
    const goes = (cause: Cause): boolean => theirs.has(entry.id) || erased.has(cause.messageId);
    if (!causesOf(entry).some(goes)) return [];
    const causes = causesOf(entry).map((cause) =>
      goes(cause) ? { ...cause, messageId: null, diagnostic: null } : cause,
    );
    return withCauses(theirs.has(entry.id) ? { ...entry, address: null, domain: null } : entry, causes);
  });
  await saveEntries(tx, scrubbed);
  const idle = idsOf(scrubbed.filter((entry) => theirs.has(entry.id) && !blocks(entry)));
  await tx.db.delete(suppressions).where(anyId(suppressions.id, idle));
  await tx.db.delete(lifts).where(anyId(lifts.id, idle));
  await tx.db.delete(webhooks).where(anyId(webhooks.subjectId, [...theirs]));
}

async function remember({ db, clock }: Context, { mail, addresses, entries }: Erasure): Promise<void> {
  for (const addressHash of addresses) {
    const at = <Row extends { addressHash: string }>(rows: Row[]): Row[] =>
      rows.filter((row) => row.addressHash === addressHash);
    const liftTimes = at(entries).flatMap(({ liftedAt }) => liftedAt ?? []);
    const streams = [...new Set(at(mail).map(({ stream }) => stream))];
    await db
      .insert(erasures)
      .values({
        addressHash,
        erasedAt: clock.now(),
        streams,
        liftedAt: liftTimes.length > 0 ? Math.max(...liftTimes) : null,
      })
      .onConflictDoUpdate({
        target: erasures.addressHash,
        set: {
          erasedAt: clock.now(),
          streams: sql`array(select distinct unnest(erasures.streams || excluded.streams))`,
          liftedAt: sql`greatest(erasures.lifted_at, excluded.lifted_at)`,
        },
      });
  }
}

export async function carryOutErasure(tx: Context, erasure: Erasure): Promise<void> {
  const { db } = tx;
  const { mail, verificationIds, vacated, entries } = erasure;
  await lockVerifications(tx, verificationIds);
  await lockMessages(tx, idsOf(mail));
  await removeVerifications(tx, verificationIds);
  await removeMessages(tx, idsOf(mail.filter(({ isPart }) => !isPart)));
  for (const { id } of mail.filter(({ isPart }) => isPart)) await eraseAddress(tx, id);
  await db.delete(events).where(and(isNull(events.messageId), anyText(events.addressHash, vacated)));
  await scrubEntries(tx, erasure);
  await remember(tx, erasure);

  // Who acted stays on record. What they wrote about the person does not.
  const blank = { note: null, sealedNote: null };
  const subjects = [...idsOf(mail), ...verificationIds, ...idsOf(entries)];
  await db.update(audit).set(blank).where(anyText(audit.subjectId, subjects));
  await db
    .update(audit)
    .set({ ...blank, subjectId: null })
    .where(anyText(audit.subjectId, vacated));
}
