import type { Dispatcher } from "@/lib/engine/dispatch/dispatcher";
import type { Context } from "@/lib/ledger/context";
import type { Fake } from "@/lib/providers/fake/server";
import type { Engine } from "./engine";

/** All that is made from one reading of the settings. Nothing in it changes: a reload makes another. */
export interface Generation {
  ctx: Context;
  dispatcher: Dispatcher;
  /** The fake behind a `sandbox` provider, if this process runs one. */
  sandbox: Fake | undefined;
  closeProviders(): Promise<void>;
}

type StartLoops = (ctx: Context, dispatcher: Dispatcher) => Engine;

/** The generation in force with its loops, and those that are finishing what they began. */
export class Generations {
  current: Generation;
  #startLoops: StartLoops | undefined;
  #loops: Engine | undefined;
  readonly #work = new Set<Promise<unknown>>();
  readonly #stopping = new Set<Promise<unknown>>();
  readonly #retired = new Set<Generation>();

  constructor(first: Generation) {
    this.current = first;
  }

  get isRunning(): boolean {
    return this.#startLoops !== undefined;
  }

  /** Runs these loops for this generation and each later one. Only the first call counts. */
  run(startLoops: StartLoops): void {
    if (this.#loops) return;
    this.#startLoops = startLoops;
    this.#loops = startLoops(this.current.ctx, this.current.dispatcher);
  }

  /** Keeps every provider that is open now from closing until `work` ends. */
  track<T>(work: Promise<T>): Promise<T> {
    return keptIn(this.#work, work);
  }

  /** `whenStopped` is called once the old loops have recorded their last reply. */
  swap(next: Generation, whenStopped: () => Promise<void>): void {
    const [old, oldLoops, begun] = [this.current, this.#loops, [...this.#work]];
    this.current = next;
    this.#retired.add(old);
    // Where cron routes call it, a dispatcher has no loop to stop, but may still hold replies that it has yet to write.
    const stopping = oldLoops
      ? oldLoops.stop().then(whenStopped)
      : old.dispatcher.run(AbortSignal.abort(), async () => {});
    const stopped = keptIn(this.#stopping, stopping);
    this.#loops = this.#startLoops?.(next.ctx, next.dispatcher);
    Promise.allSettled([stopped, ...begun])
      .then(old.closeProviders)
      .catch((error: unknown) => next.ctx.log.warn({ error }, "a provider did not close"))
      .finally(() => this.#retired.delete(old));
  }

  /** Finishes and records the requests in flight, under whichever settings they began. */
  async stop(): Promise<void> {
    this.#startLoops = undefined;
    await Promise.all([this.#loops?.stop(), ...this.#stopping]);
  }

  async closeProviders(): Promise<void> {
    await Promise.all([this.current, ...this.#retired].map((generation) => generation.closeProviders()));
  }
}

function keptIn<T>(pending: Set<Promise<unknown>>, work: Promise<T>): Promise<T> {
  const forget = (): boolean => pending.delete(work);
  pending.add(work);
  work.then(forget, forget);
  return work;
}
