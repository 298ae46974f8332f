import { SECOND } from "@/lib/base/clock";
import type { Claimed } from "@/lib/ledger/claim";
import type { Context } from "@/lib/ledger/context";
import { type HoldsAndPauses, readHoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import { type Counts, hasTime, inBatches, type PassLimits } from "@/lib/ledger/pass";
import { nextWindow } from "@/lib/policy/pacing";
import type { Outcome } from "@/lib/policy/vocabulary";
import type { Provider } from "@/lib/providers/provider";
import { claim, withhold } from "./claim";
import { rescueLeases } from "./rescue";
import { Results } from "./results";
import { send } from "./send";
import { Wakeup } from "./wakeup";

const IDLE_POLL_MS = 200;
/** Under load, free slots and replies gather for this long: one statement for many costs less than many for one. */
const GATHER_MS = 10;
/** Through a backlog that meets only acceptances, one reading of holds and pauses serves the claims of this long. */
const HOLDS_LAST_MS = 100;
const AFTER_ERROR_MS = 500;
const HOUSEKEEPING_MS = 2 * SECOND;
const LONGEST_FINAL_WRITE_MS = 20 * SECOND;
const MOST_UNWRITTEN = 2000;
const RESCUE_BATCH = 200;

/** One provider as this process sees it. */
interface ProviderSlots {
  provider: Provider;
  concurrency: number;
  window: number;
  inFlight: number;
  /** More is due than there were slots for. */
  backlogged: boolean;
}

const freeSlots = ({ window, inFlight }: ProviderSlots): number => Math.floor(window) - inFlight;

/** Claims, sends and settles. Each process has one, and any number of processes may share a ledger. */
export class Dispatcher {
  readonly #ctx: Context;
  readonly #providers: ProviderSlots[];
  readonly #results: Results;
  readonly #requests = new Set<Promise<void>>();
  readonly #work = new Wakeup();
  readonly #replies = new Wakeup();
  /** Forgotten at any failure, which may start a hold. */
  #lastHolds: { reading: Promise<HoldsAndPauses>; at: number } | undefined;

  constructor(ctx: Context) {
    this.#ctx = ctx;
    this.#results = new Results(ctx);
    this.#providers = [...ctx.providers.values()].map((provider) => {
      const concurrency = ctx.settings.providers[provider.name]?.concurrency ?? 1;
      return {
        provider,
        concurrency,
        window: nextWindow(undefined, null, concurrency),
        inFlight: 0,
        backlogged: false,
      };
    });
  }

  wake(): void {
    this.#work.wake();
  }

  /** One bounded pass: sends what is due until none is, or the time is up. It always makes one claim. */
  async pass(limits: PassLimits): Promise<Counts> {
    const ctx = this.#ctx;
    const rescued = await inBatches(ctx, { until: Number.POSITIVE_INFINITY }, RESCUE_BATCH, (size) =>
      rescueLeases(ctx, size),
    );
    const counts = { rescued, attempts: 0, withheld: 0 };
    for (let more = true; more; ) {
      const { started, withheld, nextSlotAt } = await this.#fill(0);
      counts.attempts += started;
      counts.withheld += withheld;
      await Promise.all(this.#requests);
      await this.#results.writeAll();
      const paced = started + withheld === 0 && nextSlotAt < limits.until;
      if (paced) await ctx.clock.sleep(nextSlotAt - ctx.clock.now(), limits.signal);
      more = (started + withheld > 0 || paced) && hasTime(ctx, limits);
    }
    return counts;
  }

  /** Runs until the signal aborts, then finishes and records the requests in flight. */
  async run(signal: AbortSignal, heartbeat: () => Promise<void>): Promise<void> {
    signal.addEventListener("abort", () => this.wake());
    const finished = new AbortController();
    const writing = this.#keepWriting(finished.signal);
    let housekeepingAt = 0;
    while (!signal.aborted) {
      await this.#surviving(async () => {
        const { nextSlotAt, withheld } = await this.#fill(this.#isBacklogged ? HOLDS_LAST_MS : 0);
        if (performance.now() >= housekeepingAt) {
          const rescued = await rescueLeases(this.#ctx, RESCUE_BATCH);
          await heartbeat();
          housekeepingAt = rescued < RESCUE_BATCH ? performance.now() + HOUSEKEEPING_MS : 0;
        }
        const busy = withheld > 0 || this.#isBacklogged;
        await this.#work.wait(
          Math.max(1, Math.min(busy ? GATHER_MS : IDLE_POLL_MS, nextSlotAt - this.#ctx.clock.now())),
        );
      });
    }
    await Promise.all(this.#requests);
    finished.abort();
    this.#replies.wake();
    await writing;
  }

  async #keepWriting(finished: AbortSignal): Promise<void> {
    while (!finished.aborted) {
      if (this.#results.size === 0) await this.#replies.wait(SECOND);
      else await this.#surviving(() => this.#results.writeSome());
    }
    const giveUpAt = performance.now() + LONGEST_FINAL_WRITE_MS;
    while (this.#results.size > 0 && performance.now() < giveUpAt)
      await this.#surviving(() => this.#results.writeAll());
    if (this.#results.size > 0)
      this.#ctx.log.error(
        { replies: this.#results.size },
        "stopping with replies unrecorded; their outcome will be unknown",
      );
  }

  async #surviving(step: () => Promise<void>): Promise<void> {
    try {
      await step();
    } catch (error) {
      this.#ctx.log.error({ error, pass: "dispatch" }, "pass failed");
      await new Wakeup().wait(AFTER_ERROR_MS);
    }
  }

  get #isBacklogged(): boolean {
    return this.#providers.some(({ backlogged }) => backlogged);
  }

  #readHoldsAndPauses(oldestMs: number): Promise<HoldsAndPauses> {
    const now = performance.now();
    if (!this.#lastHolds || now - this.#lastHolds.at >= oldestMs)
      this.#lastHolds = { reading: readHoldsAndPauses(this.#ctx), at: now };
    return this.#lastHolds.reading;
  }

  async #fill(oldestHoldsMs: number): Promise<{ started: number; withheld: number; nextSlotAt: number }> {
    const ctx = this.#ctx;
    while (this.#results.holdsFailure || this.#results.size > MOST_UNWRITTEN) await this.#results.writeSome();
    const filled = { started: 0, withheld: 0, nextSlotAt: Number.POSITIVE_INFINITY };
    if (this.#providers.every((slots) => freeSlots(slots) <= 0)) return filled;

    const holdsAndPauses = await this.#readHoldsAndPauses(oldestHoldsMs);
    const held = ({ provider }: ProviderSlots): number => Number(!holdsAndPauses.isHealthy(provider.name));
    // Held providers go first, or their failover would leave them no message to probe with.
    for (const slots of this.#providers.toSorted((a, b) => held(b) - held(a))) {
      const free = freeSlots(slots);
      if (free <= 0) continue;
      slots.backlogged = false;
      if (holdsAndPauses.isPaused("provider", slots.provider.name)) continue;
      const { claimed, withheld, nextSlotAt } = await claim(ctx, holdsAndPauses, slots.provider.name, free);
      slots.backlogged = claimed.length === free;
      for (const attempt of claimed) this.#start(slots, attempt);
      await withhold(ctx, withheld);
      filled.started += claimed.length;
      filled.withheld += withheld.length;
      filled.nextSlotAt = Math.min(filled.nextSlotAt, nextSlotAt ?? filled.nextSlotAt);
    }
    return filled;
  }

  #start(slots: ProviderSlots, claimed: Claimed): void {
    slots.inFlight++;
    const request = send(this.#ctx, slots.provider, claimed).then((result) => {
      this.#requests.delete(request);
      this.#results.add(result);
      this.#release(slots, result.reply.outcome);
    });
    this.#requests.add(request);
  }

  #release(slots: ProviderSlots, outcome: Outcome): void {
    slots.inFlight--;
    if (outcome !== "accepted") this.#lastHolds = undefined;
    slots.window = nextWindow(slots.window, outcome, slots.concurrency);
    this.#replies.wake();
    if (slots.backlogged && freeSlots(slots) >= slots.window / 4) this.wake();
  }
}
