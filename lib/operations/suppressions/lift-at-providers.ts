import { and, eq, isNull, lte, or, type SQL, sql } from "drizzle-orm";
import { type LiftRow, lifts, type ProviderLift } from "@/db/schema/lifts";
import { messages } from "@/db/schema/messages";
import { type SuppressionRow, suppressions } from "@/db/schema/suppressions";
import { DAY, MINUTE, SECOND } from "@/lib/base/clock";
import { storableBody } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { hasTime, type PassLimits } from "@/lib/ledger/pass";
import { decideRetry, type RetryPolicy } from "@/lib/policy/retry";
import { causesOf, OPT_OUTS } from "@/lib/policy/suppression";
import { isReadError, type LiftResult, type RateLimiter, type SuppressionList } from "@/lib/providers/provider";
import { STATES } from "./filter";
import { listRateLimiter } from "./rate-limiter";

const LEASE_MS = 2 * MINUTE;
const RETRY: RetryPolicy = { base: 5 * SECOND, cap: 10 * MINUTE, attempts: 12, elapsed: DAY };

/** A provider keeps one entry for an address where we keep several, and its entry may stand for another of ours. */
async function isStillCovered({ db }: Context, { addressHash }: SuppressionRow): Promise<boolean> {
  const weighty = or(isNull(suppressions.stream), eq(suppressions.reason, "complaint"));
  return (await db.$count(suppressions, and(STATES.standing, eq(suppressions.addressHash, addressHash), weighty))) > 0;
}

/** An erased address is known again once the app has mailed it. */
async function addressOf(
  { db, vault }: Context,
  { address, addressHash }: SuppressionRow,
): Promise<string | undefined> {
  if (address) return vault.open(address);
  const [message] = await db.select().from(messages).where(eq(messages.addressHash, addressHash)).limit(1);
  return message && vault.open(message.envelope).to;
}

async function liftFrom(
  ctx: Context,
  list: SuppressionList,
  limiter: RateLimiter,
  entry: SuppressionRow,
): Promise<LiftResult> {
  const address = await addressOf(ctx, entry);
  if (!address) return { lifted: false, why: "The address was erased here, so the provider cannot be told it." };
  const listedFor = await list.check(address, limiter);
  if (listedFor === null) return { lifted: true };
  if (await isStillCovered(ctx, entry))
    return { lifted: false, why: "Another suppression here still covers the address." };
  // Otherwise lifting a bounce, or a manual entry that anyone can add, would undo a person's own "no".
  const stoodForIt = causesOf(entry).some(({ reason }) => reason === listedFor) || entry.liftedCauses?.[listedFor];
  if (OPT_OUTS.includes(listedFor) && !stoodForIt) {
    const [what, who] = listedFor === "complaint" ? ["a complaint", "an admin"] : ["an unsubscribe", "you"];
    return { lifted: false, why: `The provider lists ${what}. Read its list in, and ${who} can lift that.` };
  }
  return list.lift(address, limiter);
}

async function askProviders(ctx: Context, lift: LiftRow): Promise<void> {
  const [entry] = await ctx.db.select().from(suppressions).where(eq(suppressions.id, lift.id));
  const answers = lift.providers.filter(({ lifted }) => lifted);
  const waits: number[] = [];
  for (const provider of ctx.providers.values()) {
    if (!entry || !provider.suppressions || answers.some((answer) => answer.provider === provider.name)) continue;
    const result = await liftFrom(ctx, provider.suppressions, listRateLimiter(ctx, provider), entry).catch(
      (error: unknown): LiftResult => {
        if (!isReadError(error)) throw error;
        waits.push(error.waitMs ?? 0);
        return { lifted: false, why: error.message };
      },
    );
    const why: ProviderLift["why"] = result.lifted ? null : storableBody(result.why, provider.secrets);
    answers.push({ provider: provider.name, lifted: result.lifted, why });
  }

  const now = ctx.clock.now();
  const attempts = lift.attemptCount + 1;
  const next = decideRetry(RETRY, { attempts, elapsedMs: 0, waitMs: Math.max(0, ...waits), random: ctx.random() });
  const dueAt = waits.length > 0 && next.retry ? now + next.delayMs : null;
  await ctx.db.update(lifts).set({ providers: answers, attemptCount: attempts, dueAt }).where(eq(lifts.id, lift.id));
}

async function askForNext(ctx: Context, only?: SQL): Promise<boolean> {
  const now = ctx.clock.now();
  const next = ctx.db
    .select({ id: lifts.id })
    .from(lifts)
    .where(and(lte(lifts.dueAt, now), only))
    .orderBy(lifts.dueAt)
    .limit(1)
    .for("update", { skipLocked: true });
  const [lift] = await ctx.db
    .update(lifts)
    .set({ dueAt: now + LEASE_MS })
    .where(sql`${lifts.id} = (${next})`)
    .returning();
  if (lift) await askProviders(ctx, lift);
  return lift !== undefined;
}

export async function liftAtProvidersNow(ctx: Context, id: string): Promise<void> {
  await askForNext(ctx, eq(lifts.id, id));
}

/** Works through the lifts that are due, first those that mail waits for, and gives how many there were. */
export async function liftDueAtProviders(ctx: Context, limits: PassLimits): Promise<number> {
  let asked = 0;
  for (const only of [sql`${lifts.retryWaiting}`, undefined]) {
    while (hasTime(ctx, limits) && (await askForNext(ctx, only))) asked++;
    // Their mail must not wait for a provider's answers about others.
    if (asked > 0) break;
  }
  return asked;
}
