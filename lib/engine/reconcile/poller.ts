import { and, eq, gt, lte, sql } from "drizzle-orm";
import { at } from "@/db/database";
import { type PollerRow, pollers } from "@/db/schema/evidence";
import { MINUTE, SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { changePace, limitAt, rateAt, readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { nextReadAt, nextSlot, spend } from "@/lib/policy/pacing";
import { FIRST_LOOK_BACK_MS } from "@/lib/policy/polling";
import type { Provider, RateLimiter } from "@/lib/providers/provider";

const LEASE_MS = MINUTE;
export const LONGEST_REST_MS = 15 * MINUTE;
/** While it waits for a slot, a read looks at the provider's pace no more often than this. */
const LOOK_EVERY_MS = 100;

const freshPoller = (provider: string, now: number) => ({
  provider,
  since: now - FIRST_LOOK_BACK_MS,
  nextRequestAt: now,
  leaseUntil: now,
});

/** Not for each webhook, since a peak's would all wait for this one row. */
export async function noteWebhook({ db, clock }: Context, provider: string): Promise<void> {
  const webhookAt = clock.now();
  const isFresh = and(eq(pollers.provider, provider), gt(pollers.webhookAt, webhookAt - SECOND));
  if ((await db.$count(pollers, isFresh)) > 0) return;
  await db
    .insert(pollers)
    .values({ ...freshPoller(provider, webhookAt), webhookAt })
    .onConflictDoUpdate({ target: pollers.provider, set: { webhookAt } });
}

/** Waits for a slot of the limit that reads share with sends. */
async function yieldToSends(ctx: Context, provider: string, signal: AbortSignal | undefined): Promise<void> {
  const { clock } = ctx;
  for (let slotAt: number | undefined; slotAt === undefined && !signal?.aborted; ) {
    const known = (await readHoldsAndPauses(ctx)).paceOf(provider);
    if (rateAt(ctx, provider, known) === null) return;
    const pace = await changePace(ctx, provider, (locked) => {
      const limit = limitAt(ctx, provider, locked);
      if (clock.now() < nextReadAt(locked, limit)) return locked;
      slotAt = Math.max(clock.now(), nextSlot(locked, limit));
      return { ...spend(locked, limit, 1, slotAt), readAt: clock.now() };
    });
    const untilRead = nextReadAt(pace, limitAt(ctx, provider, pace)) - clock.now();
    await clock.sleep(slotAt === undefined ? Math.max(untilRead, LOOK_EVERY_MS) : slotAt - clock.now(), signal);
  }
}

/** Requests a second that may be spent on reading from this provider. */
export function pollingRate({ settings }: Pick<Context, "settings">, { abilities }: Provider): number {
  return Math.min(settings.reconciler.requestsPerSecond, abilities.pollingLimit ?? Number.POSITIVE_INFINITY);
}

/** Makes this process the provider's poller for a while. Null if another is. */
export async function leadPoller({ db, clock }: Context, provider: string): Promise<PollerRow | null> {
  const now = clock.now();
  const { nextRequestAt, leaseUntil } = freshPoller(provider, now);
  // Times that are further off than any rest were written by a fast clock.
  const isTooFar = gt(
    sql`greatest(${pollers.nextRequestAt}, ${pollers.leaseUntil})`,
    at(now + LONGEST_REST_MS + 2 * LEASE_MS),
  );
  await db
    .insert(pollers)
    .values(freshPoller(provider, now))
    .onConflictDoUpdate({ target: pollers.provider, set: { nextRequestAt, leaseUntil }, setWhere: isTooFar });
  const [row] = await db
    .update(pollers)
    .set({ leaseUntil: now + LEASE_MS })
    .where(and(eq(pollers.provider, provider), lte(pollers.leaseUntil, now)))
    .returning();
  return row ?? null;
}

export async function updatePoller({ db }: Context, provider: string, set: Partial<PollerRow>): Promise<void> {
  await db.update(pollers).set(set).where(eq(pollers.provider, provider));
}

/** Each request books its time in the provider's row, so the rate holds across restarts and processes. */
export function pollingRateLimiter(ctx: Context, provider: Provider, signal: AbortSignal | undefined): RateLimiter {
  const gapMs = Math.ceil(SECOND / pollingRate(ctx, provider));
  return async () => {
    const booked = sql`greatest(next_request_at, ${at(ctx.clock.now())}) + ${gapMs} * interval '1 millisecond'`;
    const [row] = await ctx.db
      .update(pollers)
      .set({ nextRequestAt: booked, leaseUntil: sql`${booked} + ${LEASE_MS} * interval '1 millisecond'` })
      .where(eq(pollers.provider, provider.name))
      .returning();
    await ctx.clock.sleep((row?.nextRequestAt ?? 0) - gapMs - ctx.clock.now(), signal);
    if (!provider.abilities.readsLimitedApart) await yieldToSends(ctx, provider.name, signal);
    signal?.throwIfAborted();
  };
}
