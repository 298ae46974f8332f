import { sql } from "drizzle-orm";
import { at, query } from "@/db/database";
import { iso } from "@/lib/base/clock";
import { formatDuration } from "@/lib/base/duration";
import { pathTo } from "@/lib/reports/affected";
import { epochMs } from "@/lib/reports/window";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import type { Rule } from "./rule";
import { counted, moment, people } from "./words";

export const overallCap: Rule = {
  title: "Overall cap reached",
  severity: "critical",
  async find({ db, clock, settings }) {
    const [held] = await query<{ people: number; since: number; until: number }>(
      db,
      sql`select count(distinct address_hash collate "C")::int as people,
          ${epochMs(sql`min(created_at)`)} as since, ${epochMs(sql`max(links.send_at)`)} as until
        from links join deliveries on deliveries.id = links.message_id
        where links.send_at > ${at(clock.now())} and state = 'pending_delivery' and due_at > ${at(clock.now())}
        having count(*) > 0`,
    );
    if (!held) return [];
    const { max, per } = settings.verification.overall;
    return [
      {
        subject: "",
        summary:
          `Links for ${people(held.people)} have been held since ${moment(held.since)}, because sign-ups passed the ` +
          `overall cap of ${counted(max, "link")} in ${formatDuration(per)}. The last will go at ${moment(held.until)}.`,
        path: pathTo("/messages", { stream: VERIFICATION_STREAM, state: "pending_delivery", since: iso(held.since) }),
        since: held.since,
      },
    ];
  },
};
