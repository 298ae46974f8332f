import { sql } from "drizzle-orm";
import { at, query } from "@/db/database";
import { SECOND } from "@/lib/base/clock";
import { isDueBy } from "@/lib/intake/messages/held-up";
import { epochMs } from "@/lib/reports/window";
import type { Rule } from "./rule";
import { moment, people } from "./words";

/** Mail is overdue, and no process has finished a dispatch pass. An idle install that has no worker yet is left alone. */
export const engineStalled: Rule = {
  title: "Engine stalled",
  severity: "critical",
  // A process that has just started may get here before its own first dispatch.
  fireAfterMs: 10 * SECOND,
  async find({ db, clock, settings }) {
    const limit = at(clock.now() - settings.alerts.engineStalledFor);
    const [overdue] = await query<{ people: number; since: number }>(
      db,
      sql`select count(distinct address_hash collate "C")::int as people, ${epochMs(sql`min(due_at)`)} as since
        from deliveries
        where not exists (select from passes where name = 'dispatch' and finished_at > ${limit})
          and ${isDueBy(clock.now())}
        having min(due_at) <= ${limit}`,
    );
    if (!overdue) return [];
    return [
      {
        subject: "",
        summary: `Mail for ${people(overdue.people)} has been due since ${moment(overdue.since)}, and no engine is running to send it.`,
        path: "/messages?state=pending_delivery&due=true",
        since: overdue.since,
      },
    ];
  },
};
