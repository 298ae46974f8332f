import { type Database, onOneConnection } from "@/db/database";
import { load } from "@/db/dump";
import { enterSchema } from "@/db/prepare";
import { afterRestore } from "@/lib/operations/maintenance/after-restore";
import { readBackup } from "@/lib/operations/maintenance/backup";
import { readConnection } from "@/lib/settings/database";
import type { Settings } from "@/lib/settings/settings";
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
