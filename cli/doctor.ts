import { z } from "zod";
import { openPostgres } from "@/db/postgres";
import { systemClock } from "@/lib/base/clock";
import { duration } from "@/lib/base/duration";
import { parseOrExplain } from "@/lib/base/explain";
import { addressInput } from "@/lib/base/parse";
import { createVault } from "@/lib/base/vault";
import { readDataKey } from "@/lib/ledger/data-key";
import { doctor as runChecks } from "@/lib/operations/doctor/doctor";
import { sendTest } from "@/lib/operations/doctor/send-test";
import type { Finding } from "@/lib/providers/provider";
import { checkAbilities, ProviderPool } from "@/lib/runtime/providers";
import { tokenStore } from "@/lib/runtime/token-store";
import { loadSettings } from "@/lib/settings/load";
import { streamOf } from "@/lib/settings/settings";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";

const MARKS: Record<Finding["level"], string> = { ok: "ok  ", warning: "WARN", problem: "FAIL" };

function print(subject: string, { check, level, summary, fix }: Finding): void {
  // A summary may quote a provider or a DNS record.
  console.log(`${MARKS[level]} ${subject}, ${check}: ${summary.replace(/\p{Cc}+/gu, " ")}`);
  if (fix) console.log(`     ${fix}`);
  if (level === "problem") process.exitCode = 1;
}

export async function doctor(given: { sendTo?: string; provider?: string; wait: string }): Promise<void> {
  const settings = loadSettings();
  checkAbilities(settings);
  const shape = z.object({
    "--send-to": addressInput.optional(),
    "--provider": z.enum(Object.keys(settings.providers)),
    "--wait": duration,
  });
  const [usual] = streamOf(settings, VERIFICATION_STREAM).providers;
  const written = { "--send-to": given.sendTo, "--provider": given.provider ?? usual, "--wait": given.wait };
  const { "--send-to": to, "--provider": name, "--wait": waitMs } = parseOrExplain(shape, written, "doctor");

  const { databaseUrl, poolSize, secret } = settings.environment;
  // The embedded database belongs to the server, whose providers page runs these checks with it.
  const database = databaseUrl ? await openPostgres(databaseUrl, poolSize) : undefined;
  // A ledger that cannot be opened is one of the findings, and stops no other check.
  const dataKey =
    database && secret && (await database.unlessSilent(readDataKey(database.db, secret)).catch(() => null));
  const vault = dataKey ? createVault(dataKey) : undefined;
  const tokens = database && vault && tokenStore(database.db, vault);
  const { providers, close } = await new ProviderPool({ clock: systemClock, tokenStore: tokens }).take(settings);
  const ctx = { settings, providers, vault, clock: systemClock };
  try {
    for (const finding of await runChecks(ctx, database?.db ?? null)) print(finding.subject, finding);
    const provider = providers.get(name);
    if (to && provider) for await (const finding of sendTest(ctx, provider, to.address, waitMs)) print(name, finding);
  } finally {
    await Promise.all([close(), database?.close()]);
  }
}
