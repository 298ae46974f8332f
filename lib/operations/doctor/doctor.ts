import { z } from "zod";
import type { Db } from "@/db/database";
import { rootCause } from "@/lib/base/errors";
import { redact } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { failoverOrder } from "@/lib/policy/routing";
import { domainOf } from "@/lib/providers/common/adapter";
import { CUT_SECRET, problem, warning } from "@/lib/providers/common/findings";
import type { Finding, Provider } from "@/lib/providers/provider";
import type { Settings } from "@/lib/settings/settings";
import { settingsWarnings } from "@/lib/settings/summary";
import { checkPostgres, embeddedFinding } from "./database";
import { checkDomain } from "./dns";
import { acceptedLastHour, checkPolling } from "./polling";

export const findingView = z
  .object({
    subject: z.string().describe("A provider's name, a sender's domain, or `ledger`."),
    check: z.string(),
    level: z.enum(["ok", "warning", "problem"]),
    summary: z.string(),
    fix: z.string().nullable().describe("Null only when nothing is wrong."),
  })
  .meta({ id: "Finding" });
export type FindingView = z.output<typeof findingView>;

/** No ledger is needed, so that the rest can be checked while the ledger is what is wrong. */
export type DoctorContext = Pick<Context, "settings" | "providers" | "clock">;

const SANDBOXED = warning(
  "sandbox",
  "Mail goes to the sandbox, and reaches nobody.",
  "Name a real provider in sendledger.yaml when the trial is over.",
);

const about = (subject: string, findings: Finding[]): FindingView[] => findings.map((one) => ({ subject, ...one }));

/** One sender for each domain that this provider sends from. */
function sendersThrough({ streams, from }: Settings, provider: string): Map<string, string> {
  const own = Object.values(streams).filter((stream) => failoverOrder(stream, true).includes(provider));
  const senders = own.length > 0 ? own.map((stream) => stream.from ?? from) : [from];
  return new Map(senders.map((sender) => [domainOf(sender).toLowerCase(), sender]));
}

async function checkProvider(ctx: DoctorContext, provider: Provider, db: Db | null): Promise<Finding[]> {
  if (provider.type === "sandbox") return [SANDBOXED];
  const findings: Finding[] = [];
  for (const sender of sendersThrough(ctx.settings, provider.name).values()) {
    findings.push(...(await provider.diagnose(sender)));
  }
  const traffic = db && (await acceptedLastHour(db, provider.name, ctx.clock.now()));
  const distinct = new Map(findings.map((finding) => [`${finding.check} ${finding.summary}`, finding]));
  return [...distinct.values(), checkPolling(ctx, provider, traffic)];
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

/** Every check that sends no mail. It writes nothing. Without `db`, the traffic is not known. */
export async function doctor(ctx: DoctorContext, db: Db | null): Promise<FindingView[]> {
  const { settings } = ctx;
  const providers = [...ctx.providers.values()];
  const real = providers.filter(({ type }) => type !== "sandbox");
  const domains = new Set(real.flatMap(({ name }) => [...sendersThrough(settings, name).keys()]));
  const ledger = await checkLedger(ctx, db);
  const readable = ledger.some(({ check, level }) => check === "database" && level === "problem") ? null : db;
  const others = await Promise.all([
    ...providers.map(async (provider) => about(provider.name, await checkProvider(ctx, provider, readable))),
    ...[...domains].map(async (domain) => about(domain, await checkDomain(domain, settings.doctor))),
  ]);
  const unread = settingsWarnings(settings).map((text) => warning("settings", text, "Correct the setting."));
  return [...others.flat(), ...about("ledger", [...ledger, ...unread])];
}
