import { and, eq, lte, sql } from "drizzle-orm";
import { at } from "@/db/database";
import { type PollerRow, pollers } from "@/db/schema/evidence";
import { MINUTE, SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { FIRST_LOOK_BACK_MS } from "@/lib/policy/polling";
import type { Provider, RateLimiter } from "@/lib/providers/provider";

const LEASE_MS = MINUTE;

/** Requests a second that may be spent on reading from this provider. */
export function pollingRate({ settings }: Pick<Context, "settings">, { abilities }: Provider): number {
  return Math.min(settings.reconciler.requestsPerSecond, abilities.pollingLimit ?? Number.POSITIVE_INFINITY);
}

/** Makes this process the provider's poller for a while. Null if another is. */
export async function leadPoller({ db, clock }: Context, provider: string): Promise<PollerRow | null> {
  const now = clock.now();
  await db
    .insert(pollers)
    .values({ provider, since: now - FIRST_LOOK_BACK_MS, nextRequestAt: now, leaseUntil: now })
    .onConflictDoNothing();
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
    signal?.throwIfAborted();
  };
}
