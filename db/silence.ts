import type { Database } from "./database";

const ASK_EVERY_MS = 2000;

/**
 * A database that is frozen, cut off or down behind a pooler refuses nothing: it only never answers. While work waits,
 * `ping` tells a silent database from a slow query. Work that is given up on may still commit.
 */
export function watchForSilence(ping: () => Promise<unknown>): Database["unlessSilent"] {
  let asking: Promise<unknown> | undefined;
  const ask = (): Promise<unknown> =>
    (asking ??= ping().finally(() => {
      asking = undefined;
    }));
  return (work) => {
    let timer: NodeJS.Timeout;
    const silence = new Promise<never>((_, reject) => {
      timer = setInterval(() => ask().catch(reject), ASK_EVERY_MS);
    });
    return Promise.race([work, silence]).finally(() => clearInterval(timer));
  };
}
