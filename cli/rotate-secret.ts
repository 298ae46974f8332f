import { randomBytes } from "node:crypto";
import { renameSync, writeFileSync } from "node:fs";
import { SettingsError } from "@/lib/base/errors";
import { readDataKey } from "@/lib/ledger/data-key";
import { rotateSecret } from "@/lib/operations/maintenance/rotate-secret";
import { secretFile, secretOf } from "@/lib/runtime/open-ledger";
import { openRuntime } from "@/lib/runtime/runtime";
import { loadSettings } from "@/lib/settings/load";

export async function rotate(): Promise<void> {
  const settings = loadSettings();
  const { environment } = settings;
  // From the environment, because other users of the machine can read a command's arguments.
  const next = process.env.SENDLEDGER_NEW_SECRET || (environment.secret ? "" : randomBytes(32).toString("base64url"));
  if (next.length < 32)
    throw new SettingsError(
      "rotate-secret needs SENDLEDGER_NEW_SECRET, of 32 characters or more. Make one with: openssl rand -base64 32",
    );

  const { ctx, close } = await openRuntime(settings);
  try {
    const file = secretFile(environment);
    // On disk before the ledger depends on it, so that a crash in between loses nothing.
    if (!environment.secret) writeFileSync(`${file}.new`, next, { mode: 0o600, flush: true });
    await rotateSecret(ctx, await readDataKey(ctx.db, secretOf(environment)), next);
    if (!environment.secret) renameSync(`${file}.new`, file);
    const where = environment.secret
      ? "Set SENDLEDGER_SECRET to it before any process next starts."
      : `It is in ${file}.`;
    console.log(`The ledger is now under the new secret. ${where} Earlier backups still need the old one.`);
  } finally {
    await close();
  }
}
