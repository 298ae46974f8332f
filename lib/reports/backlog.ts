import { sql } from "drizzle-orm";
import { z } from "zod";
import { at, query } from "@/db/database";
import { MINUTE, SECOND } from "@/lib/base/clock";
import { isLate } from "@/lib/intake/messages/filter";
import { type Context, report } from "@/lib/ledger/context";

/** For mail that `isLate`: when it fell due. Its tries and the waits between them count, and a stay in review does not. */
export const WAITING_SINCE = sql`least(deferred_since, case when attempt_count > 0 then changed_at end,
  case when state = 'sending' then changed_at else due_at end - spent_ms * interval '1 millisecond')`;

export const backlogView = z.object({
  items: z.array(
    z.object({
      stream: z.string(),
      waiting: z.int().describe("Addresses whose mail is due and unsent, paused or not."),
      scheduled: z.int().describe("Those whose `sendAt` has not come."),
      oldestSeconds: z.int().describe("How long the oldest has been due. 0 if nothing waits."),
      perSecond: z.number().describe("Acceptances a second, over the last minute."),
      drainsInSeconds: z.int().nullable().describe("At that rate. Null while nothing moves."),
    }),
  ),
});

export type Backlog = z.output<typeof backlogView>;

/** Every stream in the settings, and any other that has mail waiting. */
export function readBacklog(ctx: Context): Promise<Backlog> {
  return report(ctx, async ({ db, clock, settings }) => {
    const now = clock.now();
    const queued = await query<{ stream: string; waiting: number; scheduled: number; since: number | null }>(
      db,
      sql`select stream, count(*) filter (where late)::int as waiting, count(*) filter (where not late)::int as scheduled,
          (extract(epoch from min(since) filter (where late)) * 1000)::float8 as since
        from (select stream, ${isLate(now)} as late, ${WAITING_SINCE} as since from deliveries
          where state in ('pending_delivery', 'sending')) queued group by stream`,
    );
    const moved = await query<{ stream: string; accepted: number }>(
      db,
      sql`select stream, count(*)::int as accepted from attempts join deliveries on id = message_id
        where started_at > ${at(now - MINUTE)} and outcome = 'accepted' group by stream`,
    );
    const streams = new Set([...Object.keys(settings.streams), ...queued.map(({ stream }) => stream)]);
    const items = [...streams].map((stream) => {
      const { waiting = 0, scheduled = 0, since } = queued.find((row) => row.stream === stream) ?? {};
      const perSecond = (moved.find((row) => row.stream === stream)?.accepted ?? 0) / (MINUTE / SECOND);
      const oldestSeconds = Math.max(0, Math.floor((now - (since ?? now)) / SECOND));
      return {
        stream,
        waiting,
        scheduled,
        oldestSeconds,
        perSecond,
        drainsInSeconds: perSecond > 0 ? Math.ceil(waiting / perSecond) : null,
      };
    });
    return { items };
  });
}
