import { checkAddresses } from "@/lib/ledger/advance";
import { type Claim, type ClaimRequest, claimDue, type Room } from "@/lib/ledger/claim";
import { type Context, transact } from "@/lib/ledger/context";
import { followersOf } from "@/lib/ledger/copies";
import { type HoldsAndPauses, lockPace, readHoldsAndPauses, savePace } from "@/lib/ledger/holds-and-pauses";
import { probeSendersAt } from "@/lib/ledger/sender-holds";
import { type Allowance, allowance, type Pace, spend } from "@/lib/policy/pacing";
import { probeSources, usualSources } from "./plan";

export interface PacedClaim extends Claim {
  /** When the rate allows the next request, if it was the rate that limited this claim. */
  nextSlotAt?: number;
}

const NOTHING: Claim = { claimed: [], withheld: [], more: false };

type Wanted = Pick<ClaimRequest, "provider" | "room" | "sources" | "heldSenders">;

const atMost = (count: number, { slots, ordinarySlots, bytes }: Room): Room => ({
  slots: Math.min(count, slots),
  ordinarySlots: Math.min(count, ordinarySlots),
  bytes,
});

const stopped = ({ probing, nextAt }: Allowance): PacedClaim =>
  probing ? NOTHING : { ...NOTHING, nextSlotAt: nextAt };

const allowanceAt = ({ settings, clock }: Context, provider: string, pace: Pace): Allowance =>
  allowance(pace, settings.providers[provider]?.ratePerSecond, clock.now());

export const isUnpaced = (ctx: Context, holds: HoldsAndPauses, provider: string): boolean =>
  allowanceAt(ctx, provider, holds.paceOf(provider)).count === Number.POSITIVE_INFINITY;

function requestFor({ clock }: Context, { pauses }: HoldsAndPauses, wanted: Wanted): ClaimRequest {
  const pausedTemplates = pauses.filter(({ kind }) => kind === "template").map(({ name }) => name);
  return { ...wanted, probing: null, pausedTemplates, now: clock.now() };
}

/** Claims within the provider's pace, which the caller has locked, and books what it took. */
async function claimPaced(tx: Context, pace: Pace, request: ClaimRequest): Promise<PacedClaim> {
  const { provider, room, now } = request;
  const allowed = allowanceAt(tx, provider, pace);
  if (allowed.count === 0) return stopped(allowed);
  const probing = allowed.probing ?? request.probing;
  const result = await claimDue(tx, {
    ...request,
    room: atMost(allowed.count, room),
    probing,
    unlike: pace.hold?.messages,
  });
  const [first] = result.claimed;
  if (!first) return result;
  // One probe at a time: the next waits for its reply, or the end of its lease.
  const booked = allowed.probing
    ? { ...pace, probeAt: first.delivery.dueAt ?? now }
    : spend(pace, tx.settings.providers[provider]?.ratePerSecond, result.claimed.length, now);
  await savePace(tx, provider, booked);
  if (result.claimed.length < allowed.count) return result;
  return { ...result, more: false, nextSlotAt: allowed.probing ? undefined : booked.nextSlotAt };
}

/** Claims as much as there is room for and the provider's pace allows now. */
export async function claim(
  ctx: Context,
  holds: HoldsAndPauses,
  provider: string,
  room: Room,
  { heldElsewhere = true } = {},
): Promise<PacedClaim> {
  const glance = allowanceAt(ctx, provider, holds.paceOf(provider));
  if (glance.count === 0) return stopped(glance);
  const sendersHeld = (here: boolean): string[] =>
    holds.senderHolds.filter((hold) => (hold.provider === provider) === here).map(({ senderHash }) => senderHash);
  const sources = usualSources(ctx, holds, provider, heldElsewhere ? sendersHeld(false) : []);
  if (sources.length === 0) return NOTHING;
  const wanted = { provider, room, sources, heldSenders: sendersHeld(true) };
  // With nothing to share out, processes need not take turns at the provider's row.
  if (glance.count === Number.POSITIVE_INFINITY) return claimDue(ctx, requestFor(ctx, holds, wanted));
  return transact(ctx, async (tx) => claimPaced(tx, await lockPace(tx, provider), requestFor(tx, holds, wanted)));
}

/** Claims one message of a held sender whose probe is due. */
export async function claimSenderProbe(
  ctx: Context,
  holds: HoldsAndPauses,
  provider: string,
  room: Room,
): Promise<PacedClaim> {
  const dueIn = ({ senderHolds }: HoldsAndPauses): string[] =>
    senderHolds.flatMap((hold) =>
      hold.provider === provider && hold.probeAt <= ctx.clock.now() ? hold.senderHash : [],
    );
  if (dueIn(holds).length === 0) return NOTHING;
  return transact(ctx, async (tx) => {
    const pace = await lockPace(tx, provider);
    // Another process may have probed meanwhile.
    const current = await readHoldsAndPauses(tx);
    const sources = probeSources(tx, current, provider, dueIn(current));
    const request = requestFor(tx, current, { provider, room: atMost(1, room), sources, heldSenders: [] });
    const result = await claimPaced(tx, pace, { ...request, probing: "sender" });
    const { dueAt, senderHash } = result.claimed[0]?.delivery ?? {};
    if (dueAt && senderHash) await probeSendersAt(tx, dueAt, provider, senderHash);
    return { ...result, more: false };
  });
}

/** Takes out of the queue those of these messages that are suppressed, not allowed, expired, or no longer safe to repeat. */
export async function withhold(ctx: Context, leadIds: readonly string[]): Promise<void> {
  if (leadIds.length === 0) return;
  const ids = [...leadIds, ...(await followersOf(ctx, leadIds))];
  await checkAddresses(ctx, ids);
}
