import type { Context } from "./context";

export interface PassLimits {
  /** Start nothing new after this time. */
  until: number;
  /** Aborts at shutdown. */
  signal?: AbortSignal;
}

/** What a pass did, by name. */
export type Counts = Record<string, number>;

/** A bounded piece of background work. Any number of processes may run it at once. */
export type Pass = (ctx: Context, limits: PassLimits) => Promise<Counts>;

export const hasTime = ({ clock }: Context, { until, signal }: PassLimits): boolean =>
  clock.now() < until && !signal?.aborted;

/** Repeats `batch` while it comes back full and there is time, and gives the total that it handled. */
export async function inBatches(
  ctx: Context,
  limits: PassLimits,
  size: number,
  batch: (size: number) => Promise<number>,
): Promise<number> {
  let total = 0;
  for (let handled = size; handled >= size && hasTime(ctx, limits); total += handled) handled = await batch(size);
  return total;
}

/** Runs `work`, and then rests `times` as long as it took, which leaves the database to the mail. */
export async function withRest<T>(
  { clock }: Context,
  { until, signal }: PassLimits,
  times: number,
  work: () => Promise<T>,
): Promise<T> {
  const startedAt = clock.now();
  const result = await work();
  const rest = Math.min(times * (clock.now() - startedAt), until - clock.now());
  if (rest > 0) await clock.sleep(rest, signal);
  return result;
}
