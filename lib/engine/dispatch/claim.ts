import { advance } from "@/lib/ledger/advance";
import { type Claim, type ClaimRequest, claimDue } from "@/lib/ledger/claim";
import { type Context, transact } from "@/lib/ledger/context";
import { type HoldsAndPauses, lockPace, savePace } from "@/lib/ledger/holds-and-pauses";
import { suppressedAmong } from "@/lib/ledger/suppressed";
import { allowance, spend } from "@/lib/policy/pacing";
import { sourcesFor } from "./plan";

export interface PacedClaim extends Claim {
  /** When the rate allows the next request, if it was the rate that limited this claim. */
  nextSlotAt?: number;
}

const NOTHING: Claim = { claimed: [], withheld: [] };

/** The least-tried message: an untried one if there is any. */
async function claimProbe(tx: Context, request: ClaimRequest): Promise<Claim> {
  const only = (untried: boolean): ClaimRequest => ({
    ...request,
    sources: request.sources.filter((source) => source.untried === untried),
  });
  const fresh = await claimDue(tx, only(true));
  return fresh.claimed.length + fresh.withheld.length > 0 ? fresh : claimDue(tx, only(false));
}

/** Claims as much as the free slots and the provider's pace allow now. */
export async function claim(
  ctx: Context,
  holdsAndPauses: HoldsAndPauses,
  provider: string,
  freeSlots: number,
): Promise<PacedClaim> {
  const configured = ctx.settings.providers[provider]?.ratePerSecond;
  const now = ctx.clock.now();
  const glance = allowance(holdsAndPauses.paceOf(provider), configured, now);
  if (glance.count === 0) return glance.probing ? NOTHING : { ...NOTHING, nextSlotAt: glance.nextAt };

  const pausedTemplates = holdsAndPauses.pauses.filter(({ kind }) => kind === "template").map(({ name }) => name);
  const request = {
    provider,
    sources: sourcesFor(ctx, holdsAndPauses, provider),
    limit: freeSlots,
    probing: null,
    pausedTemplates,
    now,
  };
  if (request.sources.length === 0) return NOTHING;
  // With nothing to share out, processes need not take turns at the provider's row.
  if (glance.count === Number.POSITIVE_INFINITY) return claimDue(ctx, request);

  return transact(ctx, async (tx) => {
    const pace = await lockPace(tx, provider);
    const lockedAt = tx.clock.now();
    const { count, probing, nextAt } = allowance(pace, configured, lockedAt);
    if (count === 0) return probing ? NOTHING : { ...NOTHING, nextSlotAt: nextAt };
    const allowed = { ...request, limit: Math.min(count, freeSlots), probing, now: lockedAt };
    const result = probing ? await claimProbe(tx, allowed) : await claimDue(tx, allowed);
    const [first] = result.claimed;
    if (!first) return result;
    // One probe at a time: the next waits for its reply, or the end of its lease.
    const booked = probing
      ? { ...pace, probeAt: first.delivery.dueAt ?? lockedAt }
      : spend(pace, configured, result.claimed.length, lockedAt);
    await savePace(tx, provider, booked);
    return !probing && result.claimed.length === count ? { ...result, nextSlotAt: booked.nextSlotAt } : result;
  });
}

/** Takes out of the queue those of these messages that are suppressed, expired, or no longer safe to repeat. */
export async function withhold(ctx: Context, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  const suppressed = await suppressedAmong(ctx, ids);
  await advance(ctx, ids, ({ id }) => ({ kind: "check", suppressed: suppressed.has(id) }));
}
