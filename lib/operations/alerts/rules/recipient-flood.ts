import { sql } from "drizzle-orm";
import { query } from "@/db/database";
import { MINUTE } from "@/lib/base/clock";
import { pathTo } from "@/lib/reports/affected";
import { epochMs, madeSince } from "@/lib/reports/window";
import { type Rule, thresholdFor } from "./rule";
import { counted, moment, people } from "./words";

const WINDOW_MS = 5 * MINUTE;

interface Flood {
  stream: string;
  template: string | null;
  people: number;
  most: number;
  since: number;
}

/** An app's loop makes a new key and new content each time, so nothing else sees it as a duplicate. */
export const recipientFlood: Rule = {
  title: "One person flooded",
  severity: "critical",
  async find({ db, clock, settings }, past) {
    const { minimum } = settings.alerts.recipientFlood;
    // An archive that is copied on every mail is no flood.
    const recent = sql`copy_of is null and ${madeSince(sql`id`, clock.now() - WINDOW_MS)}`;
    // What was closed, by a person or by a newer message, never reaches the person.
    const floods = await query<Flood>(
      db,
      sql`select stream, mode() within group (order by template) as template, count(*)::int as people,
          max(messages)::int as most, ${epochMs(sql`min(since)`)} as since
        from (
          select mode() within group (order by stream) as stream, mode() within group (order by template) as template,
            count(*) as messages, (select created_at from messages where id = min(deliveries.id::text)::uuid) as since
          from deliveries where ${recent} and state <> 'closed' and address_hash in (
            select address_hash from deliveries where ${recent} group by 1 having count(*) * 2 >= ${minimum}
          ) group by address_hash having count(*) * 2 >= ${minimum}
        ) flooded group by stream`,
    );
    return floods
      .filter(({ stream, most }) => most >= thresholdFor(past, stream, minimum))
      .map(({ stream, template, people: many, most, since }) => ({
        subject: stream,
        summary:
          `The app has posted ${many > 1 ? "up to " : ""}${counted(most, "message")} ${many > 1 ? "each " : ""}to ${people(many)} since ${moment(since)}, ` +
          `on the stream ${stream}, with ${template ? `the template ${template}` : "no template"}. It may be in a loop. ` +
          `Pause the ${template ? "template" : "stream"} to stop the mail.`,
        path: pathTo("/providers", { pause: template ? `template:${template}` : `stream:${stream}` }),
        since,
      }));
  },
};
