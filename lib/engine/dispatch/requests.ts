import type { Context } from "@/lib/ledger/context";
import { changePace } from "@/lib/ledger/providers/holds-and-pauses";
import { afterPing } from "@/lib/policy/learn-pace";
import { causeOf, type Pace } from "@/lib/policy/pacing";
import type { Provider } from "@/lib/providers/provider";
import { type Claimed, claim, claimSenderProbe, deliveriesIn, withhold } from "./claim";
import { readOutlook } from "./plan";
import type { Results } from "./results";
import { type Finished, send, type Verdict } from "./send";
import { ProviderSlots } from "./slots";

export interface Filled {
  /** Of deliveries. */
  started: number;
  withheld: number;
  /** When a rate allows the next request. */
  nextSlotAt: number;
}

/** Where a reply leaves the scope unclear, the provider's behaviour decides. */
function narrowed(request: Finished, { suspectHash }: Pace): Finished {
  const { verdict, answers } = request;
  if (!verdict || !suspectHash || answers[0]?.delivery.senderHash !== suspectHash) return request;
  const narrow = <T extends { reply: Verdict }>(one: T): T =>
    causeOf(one.reply) === "credentials" ? { ...one, reply: { ...one.reply, scope: "sender" } } : one;
  return { ...request, verdict: narrow(verdict), answers: answers.map(narrow) };
}

/** Asks a silent provider something that risks no mail. If the answer cannot be written, it is asked again later. */
async function ping(ctx: Context, provider: Provider): Promise<void> {
  try {
    const answered = !(await provider.diagnose(ctx.settings.from)).some(({ unanswered }) => unanswered);
    await changePace(ctx, provider.name, (pace) => afterPing(pace, answered, ctx.clock.now()));
  } catch (error) {
    ctx.log.warn({ error, provider: provider.name }, "a held provider could not be tested");
  }
}

/** This process's requests to its providers: it claims for their free slots alone, and hands each reply to `results`. */
export class Requests {
  readonly #ctx: Context;
  readonly #results: Results;
  readonly #onRoom: () => void;
  readonly #providers: ProviderSlots[];
  readonly #inFlight = new Set<Promise<void>>();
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
    const filled = { started: 0, withheld: 0, nextSlotAt: Number.POSITIVE_INFINITY };
    if (!(await this.#results.allowClaims()) || this.#providers.every(({ room }) => room.slots === 0)) return filled;

    const written = new Map(this.#providers.map((slots) => [slots, slots.warnings.written]));
    const outlook = await readOutlook(ctx);
    const { holds } = outlook;
    // Probes go first, or their failover would leave them no mail to probe with.
    const held = ({ provider }: ProviderSlots): number => Number(!holds.isHealthy(provider.name));
    const providers = this.#providers.toSorted((a, b) => held(b) - held(a));
    for (const claimAt of [claimSenderProbe, claim]) {
      for (const slots of providers) {
        const { name } = slots.provider;
        slots.backlogged = false;
        // These holds cannot show what a warning that was unwritten when they were read has started.
        if (holds.isPaused("provider", name) || slots.warnings.heard !== written.get(slots)) continue;
        const { claimed, withheld, more, nextSlotAt, pings } = await claimAt(ctx, outlook, name, slots.room);
        slots.backlogged = more;
        for (const request of claimed) this.#start(slots, request, holds.paceOf(name));
        if (pings) this.#track(ping(ctx, slots.provider).then(this.#onRoom));
        await withhold(ctx, withheld);
        filled.started += deliveriesIn(claimed).length;
        filled.withheld += withheld.length;
        filled.nextSlotAt = Math.min(filled.nextSlotAt, nextSlotAt ?? filled.nextSlotAt);
      }
    }
    return filled;
  }

  #track(work: Promise<void>): void {
    this.#inFlight.add(work);
    void work.then(() => this.#inFlight.delete(work));
  }

  #start(slots: ProviderSlots, claimed: Claimed, pace: Pace): void {
    const { largeBytes } = claimed;
    slots.take(largeBytes);
    const request = send(this.#ctx, slots.provider, claimed).then((sent) => {
      const finished = narrowed(sent, pace);
      const writing = this.#results.add(finished);
      this.#inFlight.delete(request);
      const isWarning = slots.release(largeBytes, finished.verdict?.reply);
      if (isWarning) slots.warnings.heard++;
      else if (slots.wantsMore || largeBytes > 0) this.#onRoom();
      void writing.then(() => {
        if (isWarning) slots.warnings.written++;
        if (isWarning || this.#inFlight.size === 0) this.#onRoom();
      });
    });
    this.#inFlight.add(request);
  }
}
