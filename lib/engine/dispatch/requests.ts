import { isDeepStrictEqual } from "node:util";
import type { Claimed } from "@/lib/ledger/claim";
import type { Context } from "@/lib/ledger/context";
import { type HoldsAndPauses, readHoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import { causeOf, type Pace } from "@/lib/policy/pacing";
import { scopeOf } from "@/lib/policy/scope";
import { claim, claimSenderProbe, isUnpaced, type PacedClaim, withhold } from "./claim";
import type { Results } from "./results";
import { type Finished, givenBack, send } from "./send";
import { ProviderSlots } from "./slots";

/** Through a backlog that meets only acceptances, one claim in this long is thorough, and holds may be this old. */
const THOROUGH_EVERY_MS = 100;
/** A claim that is wanted anyway is made the thorough one this much sooner, which spares a small one of its own. */
const THOROUGH_EARLY_MS = 45;
/** Holds that have less than this left might not last until the next claim. */
const HOLDS_RENEWED_WITHIN_MS = 60;

export interface Filled {
  started: number;
  withheld: number;
  /** When a rate allows the next request. */
  nextSlotAt: number;
  /** It also looked for held senders' mail and for mail for the kept slots. */
  thorough: boolean;
}

/** Where a reply leaves the scope unclear, the provider's behaviour decides. */
function narrowed(result: Finished, pace: Pace | undefined): Finished {
  const suspectHash = pace?.suspectHash;
  const aboutSender = causeOf(result.reply) === "credentials" && suspectHash && result.sender?.hash === suspectHash;
  return aboutSender ? { ...result, reply: { ...result.reply, scope: "sender" } } : result;
}

/** This process's requests to its providers: it fills their free slots, and hands each reply to `results`. */
export class Requests {
  /** For a long-lived process. One that its host may end at any time would leave more in doubt. */
  claimAhead = false;
  readonly #ctx: Context;
  readonly #results: Results;
  readonly #onRoom: () => void;
  readonly #providers: ProviderSlots[];
  readonly #inFlight = new Set<Promise<void>>();
  #holds: HoldsAndPauses | undefined;
  /** Ended by any failure, which may start a hold. */
  #holdsGoodUntil = 0;
  /** Where a reply may have started a hold or a pause that `#holds` does not show. Nothing is claimed there meanwhile. */
  readonly #unsure = new Set<ProviderSlots>();
  #nextThoroughAt = 0;
  #filling: Promise<unknown> = Promise.resolve();
  #nextFill: Promise<Filled> | undefined;

  constructor(ctx: Context, results: Results, onRoom: () => void) {
    this.#ctx = ctx;
    this.#results = results;
    this.#onRoom = onRoom;
    this.#providers = [...ctx.providers.values()].map(
      (provider) => new ProviderSlots(provider, ctx.settings.providers[provider.name]?.concurrency ?? 1),
    );
  }

  get inFlight(): number {
    return this.#inFlight.size;
  }

  get isBacklogged(): boolean {
    return this.#providers.some(({ backlogged, hasAhead }) => backlogged || hasAhead);
  }

  async ended(): Promise<void> {
    await Promise.all(this.#inFlight);
  }

  /** Passes that overlap share the next fill, or they would each take the same free slots. */
  fill(): Promise<Filled> {
    if (!this.#nextFill) {
      this.#nextFill = this.#filling.then(() => {
        this.#nextFill = undefined;
        return this.#fill();
      });
      this.#filling = this.#nextFill.catch(() => undefined);
    }
    return this.#nextFill;
  }

  /** Puts back in the queue all that was claimed ahead, and claims no more so. */
  stopClaimingAhead(): void {
    this.claimAhead = false;
    for (const slots of this.#providers) this.#recall(slots);
  }

  async #fill(): Promise<Filled> {
    const ctx = this.#ctx;
    const filled = { started: 0, withheld: 0, nextSlotAt: Number.POSITIVE_INFINITY, thorough: true };
    for (const slots of this.#providers) this.#giveBack(slots.dropLate(ctx.clock.now()));
    const isFull = ({ roomAhead }: ProviderSlots): boolean => roomAhead.slots === 0;
    if (!(await this.#results.allowClaims()) || this.#providers.every(isFull)) return filled;

    const recent = this.isBacklogged && performance.now() < this.#holdsGoodUntil && this.#holds;
    const holds = recent || (await this.#readHolds());
    const earlyMs = this.#providers.some((slots) => slots.claimsAhead && slots.wantsMore) ? THOROUGH_EARLY_MS : 0;
    const thorough = !recent || performance.now() >= this.#nextThoroughAt - earlyMs;
    if (thorough) this.#nextThoroughAt = performance.now() + THOROUGH_EVERY_MS;
    filled.thorough = thorough;
    const start = async (slots: ProviderSlots, taken: PacedClaim, ahead = false): Promise<void> => {
      if (ahead) this.#startAhead(slots, taken.claimed);
      else for (const attempt of taken.claimed) this.#start(slots, attempt);
      await withhold(ctx, taken.withheld);
      filled.started += taken.claimed.length;
      filled.withheld += taken.withheld.length;
      filled.nextSlotAt = Math.min(filled.nextSlotAt, taken.nextSlotAt ?? filled.nextSlotAt);
    };

    const isOpen = ({ provider }: ProviderSlots): boolean => !holds.isPaused("provider", provider.name);
    for (const slots of this.#providers) slots.backlogged &&= isOpen(slots);
    // Probes go first, or their failover would leave them no message to probe with.
    const held = ({ provider }: ProviderSlots): number => Number(!holds.isHealthy(provider.name));
    const open = this.#providers.filter(isOpen).sort((a, b) => held(b) - held(a));
    for (const slots of thorough ? open : []) {
      if (this.#unsure.has(slots) || slots.room.slots === 0) continue;
      await start(slots, await claimSenderProbe(ctx, holds, slots.provider.name, slots.room));
    }
    for (const slots of open) {
      if (this.#unsure.has(slots)) continue;
      const { roomAhead: room, claimsAhead } = slots;
      if (thorough ? room.slots === 0 : room.ordinarySlots === 0 || (slots.hasAhead && !slots.wantsMore)) continue;
      // Finding one sender's mail means reading past everyone else's, so a backlog is not asked each time.
      const taken = await claim(ctx, holds, slots.provider.name, room, { heldElsewhere: thorough });
      slots.backlogged = taken.more || room.ordinarySlots === 0;
      await start(slots, taken, claimsAhead);
    }
    // Nothing waits for this read now, and the next claim would. It could miss a failure that is being written.
    const isStocked = filled.started > 0 && open.some(({ hasAhead }) => hasAhead) && !this.#results.holdsFailure;
    if (isStocked && this.#holdsGoodUntil - performance.now() < HOLDS_RENEWED_WITHIN_MS) await this.#readHolds();
    return filled;
  }

  async #readHolds(): Promise<HoldsAndPauses> {
    const at = performance.now();
    if (!this.#results.holdsFailure) this.#unsure.clear();
    const holds = await readHoldsAndPauses(this.#ctx);
    const pausesChanged = !isDeepStrictEqual(holds.pauses, this.#holds?.pauses);
    // A failure that came during the reading is not in it yet.
    const isCurrent = !this.#results.holdsFailure && this.#unsure.size === 0;
    this.#holds = holds;
    this.#holdsGoodUntil = isCurrent ? at + THOROUGH_EVERY_MS : 0;
    for (const slots of this.#providers) {
      const unpaced = isUnpaced(this.#ctx, holds, slots.provider.name);
      if (pausesChanged || !unpaced) this.#recall(slots);
      slots.mayClaimAhead = this.claimAhead && unpaced && !this.#unsure.has(slots);
    }
    return holds;
  }

  #start(slots: ProviderSlots, claimed: Claimed): void {
    const { clock } = this.#ctx;
    const { largeBytes } = claimed;
    const [pace, leftAt] = [this.#holds?.paceOf(claimed.provider), clock.now()];
    slots.take(largeBytes);
    const request = send(this.#ctx, slots.provider, claimed).then((sent) => {
      const result = narrowed(sent, pace);
      const scope = scopeOf(result.reply);
      this.#inFlight.delete(request);
      const canWait = slots.gathersAcceptances && !claimed.urgent && result.reply.outcome === "accepted";
      if (canWait) this.#results.gather(result);
      else this.#results.add(result);
      slots.release(largeBytes, result.reply, leftAt, sent.finishedAt);
      if (result.reply.outcome !== "accepted") this.#holdsGoodUntil = 0;
      if (scope === "provider" || scope === "sender") {
        this.#unsure.add(slots);
        this.#recall(slots);
      }
      this.#fillFromAhead(slots);
      if (slots.wantsMore || largeBytes > 0 || this.#unsure.has(slots)) this.#onRoom();
    });
    this.#inFlight.add(request);
  }

  #startAhead(slots: ProviderSlots, claimed: readonly Claimed[]): void {
    // What recalled the others came while these were being claimed.
    if (slots.mayClaimAhead) slots.keepAhead(claimed, this.#ctx.clock.now());
    else this.#giveBack(claimed);
    this.#fillFromAhead(slots);
  }

  #fillFromAhead(slots: ProviderSlots): void {
    const now = this.#ctx.clock.now();
    for (let next = slots.nextAhead(now); next; next = slots.nextAhead(now)) this.#start(slots, next);
  }

  #recall(slots: ProviderSlots): void {
    slots.mayClaimAhead = false;
    this.#giveBack(slots.dropAhead());
  }

  #giveBack(claimed: readonly Claimed[]): void {
    if (claimed.length > 0) this.#results.add(...claimed.map((one) => givenBack(this.#ctx, one)));
  }
}
