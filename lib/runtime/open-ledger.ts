import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Database } from "@/db/database";
import { openEmbedded } from "@/db/embedded";
import { migrate } from "@/db/migrate";
import type { Progress } from "@/db/migrate-in-steps";
import { openPostgres } from "@/db/postgres";
import { preparePostgres } from "@/db/prepare";
import { refuseOverlaidDump } from "@/db/restored";
import { syncPath } from "@/lib/base/sync";
import { createVault } from "@/lib/base/vault";
import { convertSealed } from "@/lib/ledger/convert";
import { readDataKey } from "@/lib/ledger/data-key";
import { readConnection } from "@/lib/settings/database";
import type { Environment } from "@/lib/settings/environment";

export interface Ledger {
  database: Database;
  dataKey: Buffer;
  /** How many migrations opening it ran. */
  migrated: number;
}

export const secretFile = ({ dataDir }: Environment): string => path.join(dataDir, "secret");

/** Call it with the folder locked: the first start writes the secret. */
export function secretOf(environment: Environment): string {
  if (environment.secret) return environment.secret;
  const file = secretFile(environment);
  if (!existsSync(file)) {
    writeFileSync(file, randomBytes(32).toString("base64url"), { mode: 0o600, flush: true });
    syncPath(environment.dataDir);
  }
  return readFileSync(file, "utf8").trim();
}

export async function openDatabase({ databaseUrl, poolSize, dataDir }: Environment): Promise<Database> {
  return databaseUrl ? openPostgres(databaseUrl, poolSize) : openEmbedded(dataDir);
}

const PROGRESS_EVERY_MS = 3000;

/** Says nothing of an upgrade that is soon over. */
function showProgress(): Progress {
  let shownAt = performance.now();
  return (words) => {
    if (performance.now() - shownAt < PROGRESS_EVERY_MS) return;
    shownAt = performance.now();
    console.error(`Upgrading the ledger: ${words}`);
  };
}

/** Connects, migrates, and proves the secret. */
export async function openLedger(environment: Environment, given?: Database): Promise<Ledger> {
  const database = given ?? (await openDatabase(environment));
  try {
    const { databaseUrl } = environment;
    const progress = showProgress();
    const migrated = await (databaseUrl
      ? preparePostgres(database.db, readConnection(databaseUrl), progress)
      : migrate(database.db, { progress }));
    await refuseOverlaidDump(database.db);
    const dataKey = await readDataKey(database.db, secretOf(environment));
    await convertSealed(database.db, createVault(dataKey), progress);
    return { database, migrated, dataKey };
  } catch (error) {
    await database.close();
    throw error;
  }
}
