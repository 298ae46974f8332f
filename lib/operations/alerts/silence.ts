import { eq, gt } from "drizzle-orm";
import { z } from "zod";
import { silences } from "@/db/schema/alerts";
import { DAY, iso } from "@/lib/base/clock";
import { duration } from "@/lib/base/duration";
import { Problem } from "@/lib/base/errors";
import { noteInput } from "@/lib/base/parse";
import { apply } from "@/lib/ledger/apply";
import type { Context } from "@/lib/ledger/context";
import { ALERT_RULES, type AlertRule } from "@/lib/settings/alerts";
import { section } from "@/lib/settings/fields";
import { changingAlerts } from "./evaluate";
import { runbookUrl } from "./notify";
import { RULES } from "./rules";

export const silenceInput = section({
  for: duration.pipe(z.number().max(30 * DAY, "must be 30d at most. To end a rule for good, use alerts.disabled")),
  note: noteInput,
});

export const silenceView = z.object({ until: z.iso.datetime(), by: z.string() }).meta({ id: "Silence" });

export const ruleView = z.object({
  rule: z.enum(ALERT_RULES),
  title: z.string(),
  severity: z.enum(["critical", "warning"]),
  enabled: z.boolean(),
  runbookUrl: z.url(),
  silence: silenceView.nullable(),
});
export type RuleView = z.output<typeof ruleView>;

function ruleNamed(name: string): AlertRule {
  const rule = ALERT_RULES.find((known) => known === name);
  if (!rule) throw new Problem("not_found", `There is no such alert rule. The rules are ${ALERT_RULES.join(", ")}.`);
  return rule;
}

export async function listRules({ db, clock, settings }: Context): Promise<RuleView[]> {
  const running = await db.select().from(silences).where(gt(silences.until, clock.now()));
  return ALERT_RULES.map((rule) => {
    const silence = running.find((row) => row.rule === rule);
    return {
      rule,
      title: RULES[rule].title,
      severity: RULES[rule].severity,
      enabled: !settings.alerts.disabled.includes(rule),
      runbookUrl: runbookUrl(settings, rule),
      silence: silence ? { until: iso(silence.until), by: silence.actorName } : null,
    };
  });
}

/** Its alerts are still recorded. One that is still firing when the silence ends reaches the channels then. */
export function silenceRule(
  ctx: Context,
  name: string,
  input: z.output<typeof silenceInput>,
): Promise<z.output<typeof silenceView>> {
  return changingAlerts(ctx, async (tx) => {
    const rule = ruleNamed(name);
    const silence = { until: tx.clock.now() + input.for, actorName: tx.actor.name };
    await tx.db
      .insert(silences)
      .values({ rule, ...silence })
      .onConflictDoUpdate({ target: silences.rule, set: silence });
    const until = iso(silence.until);
    await apply(tx, { audit: [{ action: "alert.silence", subjectId: rule, note: input.note, detail: { until } }] });
    return { until, by: silence.actorName };
  });
}

export function endSilence(ctx: Context, name: string): Promise<void> {
  return changingAlerts(ctx, async (tx) => {
    const rule = ruleNamed(name);
    const [ended] = await tx.db.delete(silences).where(eq(silences.rule, rule)).returning();
    if (ended) await apply(tx, { audit: [{ action: "alert.end_silence", subjectId: rule }] });
  });
}
