import { type Database, onOneConnection } from "@/db/database";
import { load } from "@/db/dump";
import { enterSchema } from "@/db/prepare";
import { refusePartialDump } from "@/db/restored";
import { afterRestore } from "@/lib/operations/maintenance/after-restore";
import { readBackup } from "@/lib/operations/maintenance/backup";
import { checkDataKey } from "@/lib/operations/maintenance/check-data-key";
import { readConnection } from "@/lib/settings/database";
import type { Settings } from "@/lib/settings/settings";
import { openDatabase } from "./open-ledger";
import { openRuntime, type RuntimeOptions } from "./runtime";

/** All or nothing: a wrong secret or a damaged file leaves the database empty, and it never holds an unpaused copy. */
export function restoreBackup(
  settings: Settings,
  database: Database,
  file: string,
  options: RuntimeOptions = {},
): Promise<{ rows: number; inDoubt: number }> {
  return database.db.transaction(async (db) => {
    const { databaseUrl } = settings.environment;
    if (databaseUrl) await enterSchema(db, readConnection(databaseUrl));
    const rows = await load(db, readBackup(file));
    const runtime = await openRuntime(settings, { ...options, database: onOneConnection(db) });
    return { rows, ...(await afterRestore(runtime.ctx).finally(runtime.close)) };
  });
}

/** For a ledger that Postgres's own tools restored. One that is not whole is refused, and nothing in it is marked. */
export async function acceptRestored(settings: Settings, options: RuntimeOptions = {}): Promise<{ inDoubt: number }> {
  const database = await openDatabase(settings.environment);
  await refusePartialDump(database.db).catch(async (error: unknown) => {
    await database.close();
    throw error;
  });
  const { ctx, close } = await openRuntime(settings, { ...options, database });
  try {
    await checkDataKey(ctx);
    return await afterRestore(ctx);
  } finally {
    await close();
  }
}
