import { lockName } from "@/db/database";
import { type KnownSettings, settingsRecord } from "@/db/schema/settings";
import { redact } from "@/lib/base/redact";
import { apply } from "@/lib/ledger/apply";
import type { Context } from "@/lib/ledger/context";
import { credentialHashes } from "@/lib/ledger/providers/credentials";
import { type Change, changesBetween } from "@/lib/settings/snapshot";
import { sharedBy } from "./snapshots";
import { tellAdded, tellChange } from "./words";

export interface Adoption {
  /** `asked` tells the other processes, and they `follow`. */
  cause: "start" | "asked" | "follow";
  process: string;
  /** From what this process ran until now. */
  changes: Change[];
  needsRestart: string[];
}

export async function countReloads({ db }: Context): Promise<number> {
  const [row] = await db.select({ reloads: settingsRecord.reloads }).from(settingsRecord);
  return row?.reloads ?? 0;
}

/**
 * Audits that a process takes up the settings of `tx`, unless the log has told of them already. Gives the count of
 * reloads, and the credentials that were known before.
 */
export async function recordSettings(
  tx: Context,
  { cause, process, changes: own, needsRestart }: Adoption,
): Promise<{ reloads: number; credentials: KnownSettings["credentials"] }> {
  await lockName(tx.db, "settings");
  const [row] = await tx.db.select().from(settingsRecord);
  const current = { snapshot: sharedBy(tx), credentials: credentialHashes(tx) };
  const known = row ? tx.vault.open(row.known) : current;
  const untold = changesBetween(known.snapshot, current.snapshot);
  const changes = cause === "start" ? untold : own;
  const isNews = cause === "asked" || (untold.length > 0 && changes.length > 0);
  const reloads = (row?.reloads ?? 0) + Number(cause === "asked");
  if (isNews || !row) {
    const set = { reloads, known: tx.vault.seal(current) };
    await tx.db
      .insert(settingsRecord)
      .values({ id: 1, ...set })
      .onConflictDoUpdate({ target: settingsRecord.id, set });
  }
  if (isNews) {
    const added = changes.flatMap(tellAdded).map((line) => redact(line));
    const detail = {
      changes: changes.map((change) => redact(tellChange(change))),
      added: added.length > 0 ? added : undefined,
      needsRestart: needsRestart.length > 0 ? needsRestart : undefined,
      atStart: cause === "start" || undefined,
      process,
    };
    await apply(tx, { audit: [{ action: "settings.reload", detail }] });
  }
  return { reloads, credentials: known.credentials };
}
