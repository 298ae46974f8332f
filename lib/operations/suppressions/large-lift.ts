import { and, eq, isNotNull, notExists, sql } from "drizzle-orm";
import { anyText, json } from "@/db/database";
import { bulkLifts, lifts } from "@/db/schema/lifts";
import { suppressions } from "@/db/schema/suppressions";
import { parseAddress } from "@/lib/base/address";
import type { Context } from "@/lib/ledger/context";
import { hasTime, type PassLimits } from "@/lib/ledger/pass";
import { isReadError, type Provider } from "@/lib/providers/provider";
import { blockedBy } from "./blocked";
import { listRateLimiter } from "./rate-limiter";

// Providers answer about a few addresses a second, so asking about each of 50,000 takes a quarter of an hour or more.

/** A bulk lift of more entries than this is a large one. */
export const LARGE_LIFT = 250;

/**
 * Takes up a new large lift, and gives its id. Its entries that block no mail stop waiting for a retry, which puts the
 * others first. This follows the lift's commit, because an entry goes on blocking mail until then.
 */
export async function takeLargeLift(tx: Context): Promise<string | undefined> {
  const [order] = await tx.db
    .select({ id: bulkLifts.id })
    .from(bulkLifts)
    .where(sql`${bulkLifts.listsToRead}`)
    .limit(1)
    .for("update", { skipLocked: true });
  if (!order) return undefined;
  await tx.db.update(bulkLifts).set({ listsToRead: false }).where(eq(bulkLifts.id, order.id));
  const blocksNothing = notExists(blockedBy(tx, eq(suppressions.id, lifts.id)));
  await tx.db
    .update(lifts)
    .set({ retryWaiting: false })
    .where(and(eq(lifts.bulkLiftId, order.id), sql`${lifts.retryWaiting}`, blocksNothing));
  return order.id;
}

/** The hashes of all that a provider lists, or null if it does not give them in time. */
async function readWholeList(ctx: Context, provider: Provider, limits: PassLimits): Promise<string[] | null> {
  const hashes: string[] = [];
  try {
    for await (const { address } of provider.suppressions?.list(listRateLimiter(ctx, provider)) ?? []) {
      if (!hasTime(ctx, limits)) return null;
      hashes.push(ctx.vault.hash("address", parseAddress(address)?.folded ?? ""));
    }
    return hashes;
  } catch (error) {
    if (isReadError(error)) return null;
    throw error;
  }
}

/** Settles every entry that no provider lists. The rest, and all of them if a list cannot be read, are asked about. */
export async function compareWithLists(ctx: Context, bulkLiftId: string, limits: PassLimits): Promise<void> {
  const providers = [...ctx.providers.values()].filter((provider) => provider.suppressions);
  const listed: string[][] = [];
  for (const provider of providers) {
    const hashes = await readWholeList(ctx, provider, limits);
    if (!hashes) return;
    listed.push(hashes);
  }
  const answers = providers.map(({ name }) => ({ provider: name, lifted: true, why: null }));
  const isListed = sql`${lifts.id} in (select id from ${suppressions} where ${anyText(sql`address_hash`, listed.flat())})`;
  await ctx.db
    .update(lifts)
    .set({ dueAt: null, providers: sql`${json(answers)}::jsonb` })
    .where(and(eq(lifts.bulkLiftId, bulkLiftId), isNotNull(lifts.dueAt), sql`not ${isListed}`));
}
