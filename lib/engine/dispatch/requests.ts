import type { Claimed } from "@/lib/ledger/claim";
import type { Context } from "@/lib/ledger/context";
import { type HoldsAndPauses, readHoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import { causeOf, type Pace } from "@/lib/policy/pacing";
import { claim, claimSenderProbe, type PacedClaim, withhold } from "./claim";
import type { Results } from "./results";
import { type Finished, send } from "./send";
import { ProviderSlots } from "./slots";

/** Through a backlog that meets only acceptances, one claim in this long is thorough. */
const THOROUGH_EVERY_MS = 100;

export interface Filled {
  started: number;
  withheld: number;
  /** When a rate allows the next request. */
  nextSlotAt: number;
  /** It read holds and pauses afresh, and looked for held senders' mail and for mail for the kept slots. */
  thorough: boolean;
}

/** Where a reply leaves the scope unclear, the provider's behaviour decides. */
function narrowed(result: Finished, { suspectHash }: Pace): Finished {
  const aboutSender = causeOf(result.reply) === "credentials" && suspectHash && result.sender?.hash === suspectHash;
  return aboutSender ? { ...result, reply: { ...result.reply, scope: "sender" } } : result;
}

/** This process's requests to its providers: it fills their free slots, and hands each reply to `results`. */
export class Requests {
  readonly #ctx: Context;
  readonly #results: Results;
  readonly #onRoom: () => void;
  readonly #providers: ProviderSlots[];
  readonly #inFlight = new Set<Promise<void>>();
  /** Forgotten at any failure, which may start a hold. */
  #lastHolds: { holds: HoldsAndPauses; at: number } | undefined;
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
    return this.#providers.some(({ backlogged }) => backlogged);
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

  async #fill(): Promise<Filled> {
    const ctx = this.#ctx;
    const filled = { started: 0, withheld: 0, nextSlotAt: Number.POSITIVE_INFINITY, thorough: true };
    if (!(await this.#results.allowClaims()) || this.#providers.every(({ room }) => room.slots === 0)) return filled;

    const at = performance.now();
    const recent =
      this.isBacklogged && this.#lastHolds && at - this.#lastHolds.at < THOROUGH_EVERY_MS && this.#lastHolds;
    const holds = recent ? recent.holds : await readHoldsAndPauses(ctx);
    // A failure that came during the reading is not in it yet.
    if (!recent && !this.#results.holdsFailure) this.#lastHolds = { holds, at };
    filled.thorough = !recent;
    const start = async (slots: ProviderSlots, { claimed, withheld, nextSlotAt }: PacedClaim): Promise<void> => {
      for (const attempt of claimed) this.#start(slots, attempt, holds.paceOf(attempt.provider));
      await withhold(ctx, withheld);
      filled.started += claimed.length;
      filled.withheld += withheld.length;
      filled.nextSlotAt = Math.min(filled.nextSlotAt, nextSlotAt ?? filled.nextSlotAt);
    };

    const isOpen = ({ provider }: ProviderSlots): boolean => !holds.isPaused("provider", provider.name);
    for (const slots of this.#providers) slots.backlogged &&= isOpen(slots);
    // Probes go first, or their failover would leave them no message to probe with.
    const held = ({ provider }: ProviderSlots): number => Number(!holds.isHealthy(provider.name));
    const open = this.#providers.filter(isOpen).sort((a, b) => held(b) - held(a));
    for (const slots of recent ? [] : open) {
      if (slots.room.slots > 0) await start(slots, await claimSenderProbe(ctx, holds, slots.provider.name, slots.room));
    }
    for (const slots of open) {
      const { room } = slots;
      if ((recent ? room.ordinarySlots : room.slots) === 0) continue;
      // Finding one sender's mail means reading past everyone else's, so a backlog is not asked each time.
      const taken = await claim(ctx, holds, slots.provider.name, room, { heldElsewhere: !recent });
      slots.backlogged = taken.more || room.ordinarySlots === 0;
      await start(slots, taken);
    }
    return filled;
  }

  #start(slots: ProviderSlots, claimed: Claimed, pace: Pace): void {
    const { largeBytes } = claimed;
    slots.take(largeBytes);
    const request = send(this.#ctx, slots.provider, claimed).then((sent) => {
      const result = narrowed(sent, pace);
      this.#inFlight.delete(request);
      this.#results.add(result);
      slots.release(largeBytes, result.reply);
      if (result.reply.outcome !== "accepted") this.#lastHolds = undefined;
      if (slots.wantsMore || largeBytes > 0) this.#onRoom();
    });
    this.#inFlight.add(request);
  }
}
