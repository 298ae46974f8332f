import { mkdir } from "node:fs/promises";
import path from "node:path";
import type { PGlite } from "@electric-sql/pglite";
import { lock } from "proper-lockfile";
import { rootCause } from "@/lib/base/errors";
import { type Database, onOneConnection } from "./database";
import { keepMaintained } from "./maintain";

/** The holder touches the lock every two seconds, so one this old was left by a crash. */
const STALE_AFTER_MS = 10_000;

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

/** Opens PGlite in a folder, or in memory when there is none. */
export async function openEmbedded(folder?: string): Promise<Database> {
  if (folder) await mkdir(folder, { recursive: true, mode: 0o700 });
  const unlock = folder ? await lockFolder(folder) : undefined;
  // Loaded here, so that a process on Postgres does not carry it.
  const [{ startEmbedded }, { drizzle }] = await Promise.all([
    import("./embedded-server"),
    import("drizzle-orm/pglite"),
  ]);
  const client = await startEmbedded(folder && path.join(folder, "ledger"));
  // Drizzle calls only `query` and `transaction`.
  const db = drizzle({ client: client as PGlite });
  const stopMaintaining = keepMaintained(db);
  return onOneConnection(db, async () => {
    await stopMaintaining();
    await client.close();
    await unlock?.();
  });
}
