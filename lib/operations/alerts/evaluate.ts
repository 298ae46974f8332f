import { desc, eq, gte, isNull, lt, or } from "drizzle-orm";
import { lockName } from "@/db/database";
import { type AlertRow, alerts } from "@/db/schema/alerts";
import { HOUR, SECOND } from "@/lib/base/clock";
import { newId } from "@/lib/base/ids";
import { type Context, report, transact } from "@/lib/ledger/context";
import type { Counts } from "@/lib/ledger/pass";
import { ALERT_RULES, type AlertRule } from "@/lib/settings/alerts";
import { announce, queueNotices } from "./announce";
import { RULES } from "./rules";
import type { AlertHistory, Finding } from "./rules/rule";

/** Two more passes at the usual pace, which keeps a resolution within a minute of the recovery. */
const RESOLVE_AFTER_MS = 25 * SECOND;

/** Everything that writes alerts takes turns, so each fires and resolves once however many processes look. */
export function changingAlerts<T>(ctx: Context, change: (tx: Context) => Promise<T>): Promise<T> {
  return transact(ctx, async (tx) => {
    await lockName(tx.db, "alerts");
    return change(tx);
  });
}

function pastOf(rows: readonly AlertRow[], rule: AlertRule): AlertHistory {
  const about = (subject: string): AlertRow[] => rows.filter((row) => row.rule === rule && row.subject === subject);
  return {
    openSince: (subject) => about(subject).find(({ resolvedAt }) => resolvedAt === null)?.since,
    lastResolvedAt: (subject) => about(subject).find(({ resolvedAt }) => resolvedAt !== null)?.resolvedAt ?? undefined,
  };
}

async function noteFound(tx: Context, rule: AlertRule, finding: Finding, open: AlertRow | undefined): Promise<void> {
  const now = tx.clock.now();
  const { subject, summary, path, since, coveredBy = null } = finding;
  const seenAt = open?.seenAt ?? now;
  const firedAt = open?.firedAt ?? (now - seenAt >= (RULES[rule].fireAfterMs ?? 0) ? now : null);
  const current = { summary, path, coveredBy, firedAt, quietSince: null };
  if (open) await tx.db.update(alerts).set(current).where(eq(alerts.id, open.id));
  else await tx.db.insert(alerts).values({ ...current, id: newId(now), rule, subject, since, seenAt });
  if (firedAt !== null && !open?.firedAt) tx.log.warn({ rule, subject, summary }, "alert firing");
}

async function noteQuiet(tx: Context, alert: AlertRow): Promise<void> {
  const now = tx.clock.now();
  const { id, rule, subject, firedAt, announcedAt } = alert;
  if (firedAt === null) {
    await tx.db.delete(alerts).where(eq(alerts.id, id));
    return;
  }
  const quietSince = alert.quietSince ?? now;
  const resolvedAt = now - quietSince >= (RULES[rule].resolveAfterMs ?? RESOLVE_AFTER_MS) ? now : null;
  await tx.db.update(alerts).set({ quietSince, resolvedAt }).where(eq(alerts.id, id));
  if (resolvedAt === null) return;
  tx.log.info({ rule, subject }, "alert resolved");
  // Even under a silence, or the incident that it opened would stay open.
  if (announcedAt !== null) await queueNotices(tx, alert, "resolved");
}

async function record(tx: Context, found: ReadonlyMap<AlertRule, Finding[]>, seen: readonly AlertRow[]): Promise<void> {
  const open = await tx.db.select().from(alerts).where(isNull(alerts.resolvedAt));
  const openIds = (rows: readonly AlertRow[], rule: AlertRule): string =>
    rows
      .filter((row) => row.rule === rule && row.resolvedAt === null)
      .map(({ id }) => id)
      .sort()
      .join();
  for (const [rule, findings] of found) {
    // Another process has fired or resolved this rule meanwhile, so these findings rest on a past that is gone.
    if (openIds(seen, rule) !== openIds(open, rule)) continue;
    const ofRule = open.filter((alert) => alert.rule === rule);
    for (const finding of findings) {
      const alert = ofRule.find(({ subject }) => subject === finding.subject);
      await noteFound(tx, rule, finding, alert);
    }
    for (const alert of ofRule) {
      if (!findings.some(({ subject }) => subject === alert.subject)) await noteQuiet(tx, alert);
    }
  }
}

/** Asks every rule, then fires and resolves. A rule whose query fails keeps its alerts, and stops no other. */
export async function evaluateAlerts(ctx: Context): Promise<Counts> {
  const { db, clock, settings } = ctx;
  const recent = or(isNull(alerts.resolvedAt), gte(alerts.resolvedAt, clock.now() - HOUR));
  const seen = await db.select().from(alerts).where(recent).orderBy(desc(alerts.id));
  const found = new Map<AlertRule, Finding[]>();
  const errors: unknown[] = [];
  for (const rule of ALERT_RULES) {
    try {
      const isOff = settings.alerts.disabled.includes(rule);
      found.set(rule, isOff ? [] : await report(ctx, (read) => RULES[rule].find(read, pastOf(seen, rule))));
    } catch (error) {
      errors.push(error);
    }
  }
  const announced = await changingAlerts(ctx, async (tx) => {
    await record(tx, found, seen);
    await tx.db.delete(alerts).where(lt(alerts.resolvedAt, clock.now() - settings.retention.records));
    return announce(tx);
  });
  if (errors.length > 0) throw errors[0];
  return { findings: [...found.values()].flat().length, announced };
}
