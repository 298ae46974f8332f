import { type SQL, sql } from "drizzle-orm";
import { at } from "@/db/database";
import { iso } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { STATUS_CLASSES, type StatusClass } from "@/lib/policy/vocabulary";
import { pathTo } from "@/lib/reports/affected";
import { oneDomain } from "./causes";
import type { AlertHistory, Finding, Rule } from "./rule";
import { findWave } from "./wave";
import { counted, moment, people, spoken } from "./words";

/** Without mail that has lapsed, whose failure is old. */
const FAILED = ["undeliverable", "needs_review"];
/** A recipient's server that kept deferring is not the provider's doing. */
const CAUSE = sql`case when reason = 'deadline_exceeded' and deferrals > 0 then 'deferred_until_out_of_time'
  else concat_ws(' at ', reason, provider) end`;

async function findClass(ctx: Context, past: AlertHistory, statusClass: StatusClass): Promise<Finding[]> {
  const failed = (from: number): SQL =>
    sql`state in ${FAILED} and status_class = ${statusClass} and changed_at >= ${at(from)}`;
  const wave = await findWave(ctx, past, {
    ...ctx.settings.alerts.terminalFailures,
    subject: statusClass,
    rows: (from) => sql`select changed_at as happened_at, address_hash, ${CAUSE} as cause
      from deliveries where ${failed(from)}`,
  });
  if (!wave) return [];
  const [reason = "", ...provider] = (wave.cause ?? "").split(" ");
  return [
    {
      subject: statusClass,
      summary:
        `${counted(wave.count, "message")} to ${people(wave.people)} failed for good (${spoken(statusClass)}) ` +
        `since ${moment(wave.first)}. The commonest cause: ${[spoken(reason), ...provider].join(" ")}.${await oneDomain(ctx, failed(wave.from))}`,
      path: pathTo("/messages", { state: FAILED.join(), statusClass, changedSince: iso(wave.first) }),
      since: wave.first,
      coveredBy: reason === "invalid_recipient" ? "suppression_surge" : undefined,
    },
  ];
}

/** Only messages that the engine has given up on count, so retries that end well page nobody. */
export const terminalFailures: Rule = {
  title: "Terminal failures",
  severity: "warning",
  resolveAfterMs: 0,
  find: async (ctx, past) => (await Promise.all(STATUS_CLASSES.map((name) => findClass(ctx, past, name)))).flat(),
};
