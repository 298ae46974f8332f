import { openLedger } from "@/lib/runtime/open-ledger";
import { readEnvironment } from "@/lib/settings/environment";

export async function migrate(): Promise<void> {
  const { database, migrated } = await openLedger(readEnvironment(process.env));
  await database.close();
  console.log(migrated === 0 ? "The schema was up to date." : `Ran ${migrated} migration${migrated === 1 ? "" : "s"}.`);
}
