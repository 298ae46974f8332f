import { sql } from "drizzle-orm";
import { rootCause } from "@/lib/base/errors";
import type { Db } from "./database";

export const DISK_FULL = "53100";

export const isDiskFull = (error: unknown): boolean => rootCause(error).code === DISK_FULL;

/** Longer than the `Retry-After` of the 503, so that it lasts for as long as a client keeps trying in vain. */
const REMEMBERED_MS = 5000;

/**
 * Fails as a write would on a full disk. A row might fit in a page that is already there, so this makes Postgres spill
 * to a temporary file, which needs no grant and leaves nothing behind.
 */
export async function checkRoom(db: Db): Promise<void> {
  await db.execute(sql`select (select count(*) from unnest(array_fill(repeat('x', 1000), array[256])) where small is not null)
    from set_config('work_mem', '64kB', true) as small`);
}

/** A host's quota or a tablespace can be full while temporary files still fit, which only a refused write shows. */
export class RefusedWrites {
  #last: { error: unknown; at: number } | undefined;

  failed(error: unknown): void {
    if (isDiskFull(error)) this.#last = { error, at: performance.now() };
  }

  stored(): void {
    this.#last = undefined;
  }

  /** Throws the last refusal again, if it is recent and nothing has been stored since. */
  check(): void {
    if (this.#last && performance.now() - this.#last.at < REMEMBERED_MS) throw this.#last.error;
  }
}
