import type { Claimed, Room } from "@/lib/ledger/claim";
import { firstWindow, nextWindow, PROVEN_SIZE, type Window } from "@/lib/policy/window";
import type { Provider, Reply } from "@/lib/providers/provider";

/** Of `concurrency`, so that a slow provider's backlog cannot keep a sign-up waiting for a slot. */
const SHARE_KEPT_FOR_FIRST_PRIORITY = 1 / 8;
/**
 * A mail in flight takes several times its size in memory: as stored, opened, and encoded for the provider. Each of
 * those steps also keeps the process from all other mail.
 */
const MOST_LARGE_BYTES = 8 * 1024 * 1024;
/** Of the window. A claim has a fixed cost, so it waits for this much room; for less while slots stand empty meanwhile. */
const WORTH_A_CLAIM = { ahead: 5 / 8, atOnce: 1 / 4 };
/** How long mail that was claimed ahead may wait for its slot. It is as if in flight meanwhile, so nothing can stop it. */
const LONGEST_AHEAD_MS = 100;
/** With slower replies it would often wait longer than that, and a claim's few milliseconds hardly matter. */
const QUICK_REPLY_MS = 80;
/** Giving back is work too, and a busy machine must not be kept at it. */
const REST_AFTER_LATE_MS = 200;

/** What this process has in flight at one provider, what it has claimed ahead, and how much more it may claim. */
export class ProviderSlots {
  readonly provider: Provider;
  /** More is due than there were slots for. */
  backlogged = false;
  /** Nothing paces or holds the provider, so the next requests may be claimed before their slots are free. */
  mayClaimAhead = false;
  readonly #concurrency: number;
  readonly #kept: number;
  #window: Window;
  #inFlight = 0;
  #largeBytes = 0;
  #isQuick = false;
  #wasLateAt = Number.NEGATIVE_INFINITY;
  /** The first priority, and then the oldest claims. */
  readonly #ahead: { claimed: Claimed; until: number }[] = [];

  constructor(provider: Provider, concurrency: number) {
    this.provider = provider;
    this.#concurrency = concurrency;
    this.#kept = concurrency > 1 ? Math.ceil(concurrency * SHARE_KEPT_FOR_FIRST_PRIORITY) : 0;
    this.#window = firstWindow(concurrency);
  }

  get #ordinary(): number {
    return Math.min(Math.floor(this.#window.size), this.#concurrency - this.#kept);
  }

  get claimsAhead(): boolean {
    return this.mayClaimAhead && this.backlogged && this.#isQuick;
  }

  /** Not while a low limit may yet be found: its rate is learned from acceptances, which must be written at once. */
  get gathersAcceptances(): boolean {
    return this.claimsAhead && this.#window.size >= PROVEN_SIZE;
  }

  get hasAhead(): boolean {
    return this.#ahead.length > 0;
  }

  /** For mail that leaves at once. */
  get room(): Room {
    return this.#roomWith(false);
  }

  /** The same, and where it claims ahead, room for that. */
  get roomAhead(): Room {
    return this.#roomWith(this.claimsAhead);
  }

  /** Whether enough has come free to be worth a claim of its own. */
  get wantsMore(): boolean {
    const worthwhile = this.#window.size * WORTH_A_CLAIM[this.claimsAhead ? "ahead" : "atOnce"];
    return this.#inFlight === 0 || (this.backlogged && this.#freeWith(this.claimsAhead) >= worthwhile);
  }

  take(largeBytes: number): void {
    this.#inFlight++;
    this.#largeBytes += largeBytes;
  }

  release(largeBytes: number, reply: Reply, leftAt: number, now: number): void {
    this.#inFlight--;
    this.#largeBytes -= largeBytes;
    this.#window = nextWindow(this.#window, reply, this.#concurrency);
    this.#isQuick = now - leftAt < QUICK_REPLY_MS && now - this.#wasLateAt >= REST_AFTER_LATE_MS;
  }

  /** Its wait starts now and not with its claim, or a slow database would have all of it given back for ever. */
  keepAhead(some: readonly Claimed[], now: number): void {
    this.#ahead.push(...some.map((claimed) => ({ claimed, until: now + LONGEST_AHEAD_MS })));
    this.#ahead.sort((a, b) => Number(b.claimed.urgent) - Number(a.claimed.urgent));
  }

  /** The next of the mail claimed ahead, if it has a slot and has not waited too long. */
  nextAhead(now: number): Claimed | undefined {
    const [next] = this.#ahead;
    const hasSlot = this.#inFlight < this.#ordinary + (next?.claimed.urgent ? this.#kept : 0);
    return next && hasSlot && now < next.until ? this.#ahead.shift()?.claimed : undefined;
  }

  /** Lets go of all the mail claimed ahead, if any of it has waited too long. */
  dropLate(now: number): Claimed[] {
    if (this.#ahead.every(({ until }) => now < until)) return [];
    this.#isQuick = false;
    this.#wasLateAt = now;
    return this.dropAhead();
  }

  dropAhead(): Claimed[] {
    return this.#ahead.splice(0).map(({ claimed }) => claimed);
  }

  #freeWith(ahead: boolean): number {
    const most = this.#ordinary + (ahead ? Math.floor(this.#window.size) : 0);
    return Math.max(0, most - this.#inFlight - this.#ahead.length);
  }

  #roomWith(ahead: boolean): Room {
    const ordinarySlots = this.#freeWith(ahead);
    const kept = Math.max(0, this.#kept - Math.max(0, this.#inFlight - this.#ordinary));
    const bytes = this.#ahead.reduce(
      (left, { claimed }) => left - claimed.largeBytes,
      MOST_LARGE_BYTES - this.#largeBytes,
    );
    return { slots: ordinarySlots + kept, ordinarySlots, bytes };
  }
}
