import type { Db } from "@/db/database";
import { rootCause } from "@/lib/base/errors";
import { redact } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { domainOf } from "@/lib/providers/common/adapter";
import { CUT_SECRET, problem, warning } from "@/lib/providers/common/findings";
import type { Finding, Provider } from "@/lib/providers/provider";
import { senderUses } from "@/lib/settings/senders";
import type { Settings } from "@/lib/settings/settings";
import { settingsWarnings } from "@/lib/settings/summary";
import { checkPostgres, embeddedFinding } from "./database";
import { checkDomain } from "./dns";
import { about, type FindingView } from "./finding";
import { acceptedLastHour, checkPolling } from "./polling";
import { askProvider, isReal, readRefusedSenders } from "./sender";

/** No ledger is needed, so that the rest can be checked while the ledger is what is wrong. */
export type DoctorContext = Pick<Context, "settings" | "providers" | "clock"> & Partial<Pick<Context, "vault">>;

/** A provider that no stream uses yet is asked about the usual sender. */
function domainsThrough(settings: Settings, name: string): string[] {
  const uses = senderUses(settings).filter(({ provider }) => provider === name);
  return uses.length > 0 ? [...new Set(uses.map(({ domain }) => domain))] : [domainOf(settings.from).toLowerCase()];
}

async function checkProvider(ctx: DoctorContext, provider: Provider, db: Db | null): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const domain of domainsThrough(ctx.settings, provider.name)) {
    findings.push(...(await askProvider(provider, domain)));
  }
  const distinct = [...new Map(findings.map((finding) => [`${finding.check} ${finding.summary}`, finding])).values()];
  if (!isReal(provider)) return distinct;
  const traffic = db && (await acceptedLastHour(db, provider.name, ctx.clock.now()));
  return [...distinct, checkPolling(ctx, provider, traffic)];
}

async function checkLedger({ settings, clock }: DoctorContext, db: Db | null): Promise<Finding[]> {
  if (!db || !settings.environment.databaseUrl) return [embeddedFinding()];
  return checkPostgres(db, clock).catch((error: unknown) => {
    const { message, code } = rootCause(error);
    const fix = code?.startsWith("28")
      ? `Check the user and password in DATABASE_URL. ${CUT_SECRET}`
      : "Check DATABASE_URL, and that this host can reach the server.";
    return [problem("database", `Postgres does not answer: ${redact(message || (code ?? ""))}`, fix)];
  });
}

const NO_SUCH_TABLE = "42P01";

/** The command does not migrate, so it may meet a ledger that is older than it. */
function noneBeforeUpgrade(error: unknown): [] {
  if (rootCause(error).code !== NO_SUCH_TABLE) throw error;
  return [];
}

/** Every check that sends no mail. It writes nothing. Without `db`, the traffic is not known. */
export async function doctor(ctx: DoctorContext, db: Db | null): Promise<FindingView[]> {
  const { settings } = ctx;
  const providers = [...ctx.providers.values()];
  const domains = new Set(providers.filter(isReal).flatMap(({ name }) => domainsThrough(settings, name)));
  const ledger = await checkLedger(ctx, db);
  const readable = ledger.some(({ check, level }) => check === "database" && level === "problem") ? null : db;
  const others = await Promise.all([
    ...providers.map(async (provider) => about(provider.name, await checkProvider(ctx, provider, readable))),
    ...[...domains].map(async (domain) => about(domain, await checkDomain(domain, settings.doctor))),
  ]);
  const refused = readable && ctx.vault ? await readRefusedSenders(readable, ctx.vault).catch(noneBeforeUpgrade) : [];
  const held = refused.map(({ finding }) => finding).filter(({ subject }) => ctx.providers.has(subject));
  const unread = settingsWarnings(settings).map((text) => warning("settings", text, "Correct the setting."));
  return [...others.flat(), ...held, ...about("ledger", [...ledger, ...unread])];
}
