import { existsSync, statfsSync } from "node:fs";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { PGlite } from "@electric-sql/pglite";
import { rootCause } from "@/lib/base/errors";
import { syncTree } from "@/lib/base/sync";
import { DISK_FULL } from "./disk";
import { SyncedFiles } from "./embedded-files";

const SETTINGS = [
  // It shares a small machine with the server, and the system caches its files anyway.
  "shared_buffers=32MB",
  "min_wal_size=32MB",
  "max_wal_size=32MB",
  "fsync=on",
  // PGlite's `fdatasync` does nothing.
  "wal_sync_method=fsync",
];
const NO_FSYNC = "-F";
/** Recovery may need a new segment of the log, and room for the pages that it replays. */
const ROOM_TO_RECOVER = 32 * 1024 * 1024;
const CRASH_SHUTDOWN = "57P02";

const failure = (code: string, message: string): Error => Object.assign(new Error(message), { code });

async function start(dataDir: string | undefined, onPanic: () => void): Promise<PGlite> {
  const startParams = [
    ...PGlite.defaultStartParams.filter((flag) => flag !== NO_FSYNC),
    ...SETTINGS.flatMap((setting) => ["-c", setting]),
  ];
  if (!dataDir) return PGlite.create({ startParams });
  const isNew = !existsSync(path.join(dataDir, "PG_VERSION"));
  const files = new SyncedFiles(dataDir);
  const client = await PGlite.create({ fs: files, startParams });
  // PGlite copies a new database into the folder behind Postgres's back.
  if (isNew) syncTree(dataDir);
  // Postgres aborts when it cannot write its log. PGlite would swallow that and go on, with a commit that never was.
  const onAbort = (): void => {
    const refuse = (): never => {
      throw failure(CRASH_SHUTDOWN, "The embedded database stopped, since it could not write to its disk.");
    };
    Object.assign(client.Module, {
      stackRestore: refuse,
      _PostgresSendReadyForQueryIfNecessary: refuse,
      _pgl_pq_flush: refuse,
    });
    client.execProtocolRawSync = refuse;
    queueMicrotask(() => files.closeFs().catch(() => undefined));
    onPanic();
  };
  Object.assign(client.Module, { onAbort });
  return client;
}

export type EmbeddedServer = Pick<PGlite, "query" | "transaction" | "close">;

/** PGlite, started again after a crash as a Postgres server would be. With no folder it is in memory. */
export async function startEmbedded(dataDir?: string): Promise<EmbeddedServer> {
  let running: Promise<PGlite> | undefined;
  const forget = (): void => {
    running = undefined;
  };
  const recover = async (): Promise<PGlite> => {
    const { bavail, bsize } = statfsSync(dataDir ?? ".");
    if (bavail * bsize < ROOM_TO_RECOVER) throw failure(DISK_FULL, "The embedded database's disk is full.");
    return start(dataDir, forget).catch((error: unknown) => {
      throw failure(CRASH_SHUTDOWN, `The embedded database cannot start again: ${rootCause(error).message}`);
    });
  };
  const current = (): Promise<PGlite> =>
    (running ??= recover().catch((error: unknown) => {
      forget();
      throw error;
    }));

  running = start(dataDir, forget);
  await running;
  return {
    query: async (...given) => (await current()).query(...given),
    // PGlite answers without a turn of the event loop. The engine batches what arrives during a write, so with no turn
    // nothing would, and every reply would cost a transaction of its own.
    transaction: async (work) => (await setImmediate().then(current)).transaction(work),
    close: async () => (await running?.catch(() => undefined))?.close(),
  };
}
