import { randomBytes } from "node:crypto";

const POOL_BYTES = 4096;
let pool = Buffer.alloc(0);
let used = 0;

/** For nonces and ids, which are no secrets. A call for a few bytes costs about as much as one for thousands. */
export function fewRandomBytes(size: number): Buffer {
  // A new pool, since callers may still hold parts of the last.
  if (used + size > pool.length) [pool, used] = [randomBytes(Math.max(size, POOL_BYTES)), 0];
  used += size;
  return pool.subarray(used - size, used);
}
