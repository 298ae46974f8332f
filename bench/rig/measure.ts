import { setTimeout as sleep } from "node:timers/promises";

/** Milliseconds since 1970, finely enough to compare between processes on one machine. */
export const now = (): number => performance.timeOrigin + performance.now();

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * share) - 1)] ?? Number.NaN;
}

export const median = (values: readonly number[]): number => percentile(values, 0.5);

export async function until(
  what: string,
  holds: () => Promise<boolean> | boolean,
  { everyMs = 20, atMostMs = 300_000 } = {},
): Promise<void> {
  for (const giveUpAt = now() + atMostMs; !(await holds()); await sleep(everyMs)) {
    if (now() > giveUpAt) throw new Error(`Gave up waiting for ${what}.`);
  }
}

export async function repeat<T>(times: number, work: (index: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let index = 0; index < times; index++) results.push(await work(index));
  return results;
}

/** Runs `work` for each index below `total`, `width` at a time, and gives the rate a second. */
export async function rateOf(total: number, width: number, work: (index: number) => Promise<unknown>): Promise<number> {
  let next = 0;
  const start = now();
  const lane = async (): Promise<void> => {
    while (next < total) await work(next++);
  };
  await Promise.all(Array.from({ length: width }, lane));
  return (total * 1000) / (now() - start);
}

export const whole = (value: number): string => Math.round(value).toLocaleString("en");

/** Prints a figure beside what it is held against, and whether the target is met. */
export function report(work: string, figure: string, target: string, met: boolean): void {
  console.log(`${met ? "met   " : "MISSED"}  ${work}: ${figure} [target: ${target}]`);
}
