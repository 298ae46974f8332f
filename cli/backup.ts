import { existsSync } from "node:fs";
import path from "node:path";
import { SettingsError } from "@/lib/base/errors";
import { writeBackup } from "@/lib/operations/maintenance/backup";
import { openDatabase, openLedger, secretFile } from "@/lib/runtime/open-ledger";
import { acceptRestored, restoreBackup } from "@/lib/runtime/restore";
import { readEnvironment } from "@/lib/settings/environment";
import { loadSettings } from "@/lib/settings/load";

const pausedNotice = (inDoubt: number): string =>
  `Sending is paused, and ${inDoubt} waiting message${inDoubt === 1 ? " is" : "s are"} in doubt. Resume each provider from the dashboard when you are ready.`;

export async function backup(file: string): Promise<void> {
  const environment = readEnvironment(process.env);
  if (environment.databaseUrl)
    throw new SettingsError(
      "backup is for the embedded database. Back up Postgres with pg_dump, and run `sendledger after-restore` after restoring it.",
    );
  if (!existsSync(path.join(environment.dataDir, "ledger")))
    throw new SettingsError(`There is no ledger in ${environment.dataDir}. Set SENDLEDGER_DATA_DIR to its folder.`);
  const { database } = await openLedger(environment);
  await writeBackup(database.db, file).finally(database.close);
  console.log(
    `Wrote ${file}. Restoring it needs the secret, which it does not hold: keep ${environment.secret ? "SENDLEDGER_SECRET" : secretFile(environment)} too.`,
  );
}

export async function restore(file: string): Promise<void> {
  const settings = loadSettings();
  const { environment } = settings;
  if (!existsSync(file)) throw new SettingsError(`${file} does not exist.`);
  if (!environment.secret && !existsSync(secretFile(environment))) {
    throw new SettingsError(
      `restore needs the secret of the ledger that was backed up. Set SENDLEDGER_SECRET, or copy its secret file to ${secretFile(environment)}.`,
    );
  }
  const database = await openDatabase(environment);
  const { rows, inDoubt } = await restoreBackup(settings, database, file).finally(database.close);
  console.log(`Restored ${rows} rows. ${pausedNotice(inDoubt)}`);
}

export async function markRestored(): Promise<void> {
  const { inDoubt } = await acceptRestored(loadSettings());
  console.log(pausedNotice(inDoubt));
}
