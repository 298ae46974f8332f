import { setTimeout as delay } from "node:timers/promises";
import { SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { type Counts, hasTime, type PassLimits } from "@/lib/ledger/pass";
import { endLapsedSenderHolds } from "@/lib/ledger/providers/sender-holds";
import { mendFastClock } from "./fast-clock";
import { type Filled, Requests } from "./requests";
import { rescueLeases } from "./rescue";
import { Results } from "./results";
import { reviewRoutes, routeReviewGap } from "./routes";
import { Wakeup } from "./wakeup";

const IDLE_POLL_MS = 200;
/** Under load, free slots and replies gather for this long: one statement for many costs less than many for one. */
const GATHER_MS = 10;
const AFTER_ERROR_MS = 500;
const HOUSEKEEPING_MS = 2 * SECOND;
const LONGEST_FINAL_WRITE_MS = 20 * SECOND;
const RESCUE_BATCH = 200;

export interface DispatchLimits extends PassLimits {
  /** Waits for more mail where the pass would end, and calls this now and then to show that it is alive. */
  stay?: () => Promise<void>;
}

/** Claims, sends and settles. Each process has one, and any number of processes may share a ledger. */
export class Dispatcher {
  readonly #ctx: Context;
  readonly #results: Results;
  readonly #requests: Requests;
  readonly #work = new Wakeup();
  #routesReviewedAt = Number.NEGATIVE_INFINITY;

  constructor(ctx: Context) {
    this.#ctx = ctx;
    this.#results = new Results(ctx);
    this.#requests = new Requests(ctx, this.#results, () => this.wake());
  }

  wake(): void {
    this.#work.wake();
  }

  /** Sends what is due until none is, or the time is up, and records each reply as it comes. It always makes one claim. */
  async pass(limits: DispatchLimits): Promise<Counts> {
    const counts = { rescued: 0, attempts: 0, withheld: 0 };
    let housekeepingAt = 0;
    try {
      for (let more = true; more; ) {
        const tidies = performance.now() >= housekeepingAt;
        if (tidies) {
          counts.rescued += await this.#keepHouse();
          housekeepingAt = performance.now() + HOUSEKEEPING_MS;
        }
        const wasQuiet = this.#results.isIdle && this.#requests.inFlight === 0;
        const filled = await this.#requests.fill();
        counts.attempts += filled.started;
        counts.withheld += filled.withheld;
        if (tidies) await limits.stay?.();
        more = hasTime(this.#ctx, limits) && (await this.#rest(limits, filled, wasQuiet)) && hasTime(this.#ctx, limits);
      }
    } finally {
      // A loop that meets an error must go on at once, and not wait for its slowest request.
      if (!limits.stay) await this.#finish();
    }
    return counts;
  }

  /** A pass with no end. When the signal aborts, it finishes and records the requests in flight. */
  async run(signal: AbortSignal, heartbeat: () => Promise<void>): Promise<void> {
    const { log } = this.#ctx;
    signal.addEventListener("abort", () => this.wake());
    while (!signal.aborted) {
      await this.pass({ until: Number.POSITIVE_INFINITY, signal, stay: heartbeat }).catch((error: unknown) => {
        log.error({ error, pass: "dispatch" }, "pass failed");
        return delay(AFTER_ERROR_MS);
      });
    }
    await this.#finish();
    const unwritten = (): number => this.#results.size;
    for (
      const giveUpAt = performance.now() + LONGEST_FINAL_WRITE_MS;
      unwritten() > 0 && performance.now() < giveUpAt;
    ) {
      await delay(AFTER_ERROR_MS);
      await this.#results.retryFailed();
    }
    if (unwritten() > 0)
      log.error({ replies: unwritten() }, "stopping with replies unrecorded; their outcome will be unknown");
  }

  /** Waits until another claim is worth making. False if this pass has nothing left to wait for. */
  async #rest({ until, signal, stay }: DispatchLimits, filled: Filled, wasQuiet: boolean): Promise<boolean> {
    const { clock } = this.#ctx;
    const toNextSlotMs = filled.nextSlotAt - clock.now();
    const isQuiet = this.#results.isIdle && this.#requests.inFlight === 0;
    // A reply that was written since the claim began may have made more mail due.
    if (isQuiet && (!wasQuiet || filled.started + filled.withheld > 0)) return true;
    if (stay || !isQuiet) {
      const busy = filled.withheld > 0 || this.#requests.isBacklogged;
      await this.#work.wait(Math.max(1, Math.min(busy ? GATHER_MS : IDLE_POLL_MS, toNextSlotMs)));
      return true;
    }
    if (filled.nextSlotAt >= until) return false;
    await clock.sleep(toNextSlotMs, signal);
    return true;
  }

  async #finish(): Promise<void> {
    await this.#requests.ended();
    await this.#results.flush();
  }

  /** Gives the number of leases that it rescued. */
  async #keepHouse(): Promise<number> {
    const ctx = this.#ctx;
    await this.#results.retryFailed();
    if (Math.abs(ctx.clock.now() - this.#routesReviewedAt) >= routeReviewGap(ctx.settings)) {
      this.#routesReviewedAt = ctx.clock.now();
      await mendFastClock(ctx);
      await reviewRoutes(ctx);
      await endLapsedSenderHolds(ctx);
    }
    const inHand = this.#results.leased.map(({ id }) => id);
    let total = 0;
    for (let rescued = RESCUE_BATCH; rescued === RESCUE_BATCH; total += rescued)
      rescued = await rescueLeases(ctx, RESCUE_BATCH, inHand);
    return total;
  }
}
