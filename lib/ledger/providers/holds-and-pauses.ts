import { sql } from "drizzle-orm";
import { json, query } from "@/db/database";
import { type PauseRow, paces, pauses, type SenderHoldRow, senderHolds } from "@/db/schema/engine";
import type { Limit } from "@/lib/policy/pacing";
import { asOf, currentRate, FRESH_PACE, limitOf, type Pace } from "@/lib/policy/pacing";
import type { Context } from "../context";
import { transact } from "../context";

/** What stands between due mail and its provider: pacing, holds, and what people have paused. */
export interface HoldsAndPauses {
  pauses: PauseRow[];
  senderHolds: SenderHoldRow[];
  paceOf(provider: string): Pace;
  isPaused(kind: PauseRow["kind"], name: string): boolean;
  isHeld(provider: string, senderHash: string): boolean;
  /** Neither held nor paused by a person. A provider that only asks us to slow down keeps its mail. */
  isHealthy(provider: string): boolean;
}

export async function readHoldsAndPauses({ db }: Context): Promise<HoldsAndPauses> {
  // Sending waits for this, and there is seldom a pause or a held sender to read.
  const [found] = await query<{ paces: string | null; paused: boolean; held: boolean }>(
    db,
    sql`select (select json_object_agg(provider, pace)::text from ${paces}) as paces,
      exists (select from ${pauses}) as paused, exists (select from ${senderHolds}) as held`,
  );
  const pauseRows = found?.paused ? await db.select().from(pauses) : [];
  const senderRows = found?.held ? await db.select().from(senderHolds).orderBy(senderHolds.since) : [];
  const known = new Map<string, Pace>(Object.entries(JSON.parse(found?.paces ?? "{}")));
  const paceOf: HoldsAndPauses["paceOf"] = (provider) => known.get(provider) ?? FRESH_PACE;
  const isPaused: HoldsAndPauses["isPaused"] = (kind, name) =>
    pauseRows.some((row) => row.kind === kind && row.name === name);
  const held = new Set(senderRows.map(({ provider, senderHash }) => `${provider} ${senderHash}`));
  return {
    pauses: pauseRows,
    senderHolds: senderRows,
    paceOf,
    isPaused,
    isHeld: (provider, senderHash) => held.has(`${provider} ${senderHash}`),
    isHealthy: (provider) => !paceOf(provider).hold && !isPaused("provider", provider),
  };
}

/** Lock it last in a transaction that waits for other locks: every claim at a limited provider needs this row. */
export async function lockPace(tx: Context, provider: string): Promise<Pace> {
  const [row] = await query<{ pace: string }>(
    tx.db,
    sql`select pace::text from paces where provider = ${provider} for update`,
  );
  if (row) return asOf(JSON.parse(row.pace), tx.clock.now());
  await tx.db.insert(paces).values({ provider, pace: FRESH_PACE }).onConflictDoNothing();
  return lockPace(tx, provider);
}

export async function savePace({ db, clock }: Context, provider: string, pace: Pace): Promise<void> {
  await db.execute(
    sql`update paces set pace = ${json({ ...pace, savedAt: clock.now() })} where provider = ${provider}`,
  );
}

export const limitAt = ({ settings, providers }: Context, provider: string, pace: Pace): Limit | null =>
  limitOf(pace, settings.providers[provider]?.ratePerSecond, providers.get(provider)?.abilities.statedRateCounts);

export const rateAt = (ctx: Context, provider: string, pace: Pace): number | null =>
  currentRate(pace, limitAt(ctx, provider, pace));

/** Changes a provider's pace under its lock, and gives the result. */
export function changePace(ctx: Context, provider: string, change: (pace: Pace) => Pace): Promise<Pace> {
  return transact(ctx, async (tx) => {
    const pace = change(await lockPace(tx, provider));
    await savePace(tx, provider, pace);
    return pace;
  });
}
