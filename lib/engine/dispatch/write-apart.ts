import { isDatabaseUnavailable } from "@/db/database";

/** Writes a batch together, or else one by one so that one cannot block the rest. Gives those that failed, with why. */
export async function writeApart<T>(
  batch: readonly T[],
  write: (some: readonly T[]) => Promise<void>,
): Promise<Map<T, unknown>> {
  try {
    await write(batch);
    return new Map();
  } catch (error) {
    if (batch.length === 1 || isDatabaseUnavailable(error)) return new Map(batch.map((item) => [item, error]));
    const failed: [T, unknown][] = [];
    for (const item of batch) failed.push(...(await writeApart([item], write)));
    return new Map(failed);
  }
}
