import { mkdir } from "node:fs/promises";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import type { PGlite } from "@electric-sql/pglite";
import { lock } from "proper-lockfile";
import { rootCause } from "@/lib/base/errors";
import { type Database, onOneConnection } from "./database";
import { keepMaintained } from "./maintain";

/** The holder touches the lock every two seconds, so one this old was left by a crash. */
const STALE_AFTER_MS = 10_000;

/** It shares a small machine with the server, and the system caches its files anyway. */
const SMALL = ["shared_buffers=32MB", "min_wal_size=32MB", "max_wal_size=32MB"];

/** PGlite has no lock of its own, and a second process on its folder loses rows. */
async function lockFolder(folder: string): Promise<() => Promise<void>> {
  try {
    return await lock(folder, {
      lockfilePath: path.join(folder, "ledger.lock"),
      stale: STALE_AFTER_MS,
      update: 2000,
      retries: { retries: 23, factor: 1, minTimeout: 500 },
    });
  } catch (error) {
    if (rootCause(error).code !== "ELOCKED") throw error;
    throw new Error(
      `The embedded database in ${folder} is in use by another Sendledger process. Stop that one, or set DATABASE_URL to share a Postgres server.`,
    );
  }
}

/**
 * PGlite answers without a turn of the event loop. The engine batches what arrives during a write, so with no turn
 * nothing would, and every reply would cost a transaction of its own.
 */
function yieldBeforeTransactions(client: PGlite): void {
  const transaction = client.transaction.bind(client);
  client.transaction = (work) => setImmediate().then(() => transaction(work));
}

/** Opens PGlite in a folder, or in memory when there is none. */
export async function openEmbedded(folder?: string): Promise<Database> {
  if (folder) await mkdir(folder, { recursive: true, mode: 0o700 });
  const unlock = folder ? await lockFolder(folder) : undefined;
  // Loaded here, so that a process on Postgres does not carry it.
  const [{ PGlite }, { drizzle }] = await Promise.all([import("@electric-sql/pglite"), import("drizzle-orm/pglite")]);
  const startParams = [...PGlite.defaultStartParams, ...SMALL.flatMap((setting) => ["-c", setting])];
  const client = await PGlite.create({ dataDir: folder && path.join(folder, "ledger"), startParams });
  yieldBeforeTransactions(client);
  const db = drizzle(client);
  const stopMaintaining = keepMaintained(db);
  return onOneConnection(db, async () => {
    await stopMaintaining();
    await client.close();
    await unlock?.();
  });
}
