import { sql } from "drizzle-orm";
import { z } from "zod";
import { at, json, query } from "@/db/database";
import { SECOND } from "@/lib/base/clock";
import { isLate } from "@/lib/intake/messages/held-up";
import { type Context, report } from "@/lib/ledger/context";
import { readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { type Affected, affected } from "./affected";
import { readObstacles } from "./obstacles";
import { epochMs } from "./window";

const SECONDS_OF_RATE = 60;

/** A probe spends no budget and queues its mail anew, so during a hold only the attempts show when this budget began. */
const FIRST_TRIED = sql`case when attempt_count > spent_attempts + deferrals
  and (exists (select from paces where pace ->> 'hold' is not null) or exists (select from sender_holds))
  then (select min(started_at) from attempts where message_id = deliveries.id and number > coalesce(
    (select number from attempts where message_id = deliveries.id and probing is null
      order by number desc offset deliveries.spent_attempts + deliveries.deferrals limit 1), 0)) end`;

/** For mail that `isLate`: when it fell due. Its tries and the waits between them count, and a stay in review does not. */
export const WAITING_SINCE = sql`least(deferred_since, ${FIRST_TRIED}, case when attempt_count > 0 then changed_at end,
  case when state = 'sending' then changed_at else due_at end - spent_ms * interval '1 millisecond')`;

export const backlogView = z.object({
  items: z.array(
    z.object({
      stream: z.string(),
      waiting: z.int().describe("Addresses whose mail is due and unsent, paused or not."),
      scheduled: z.int().describe("Those whose `sendAt` has not come."),
      oldestSeconds: z.int().describe("How long the oldest has been due. 0 if nothing waits."),
      perSecond: z.number().describe("Acceptances a second, over the last minute."),
      drainsInSeconds: z
        .int()
        .nullable()
        .describe(
          "At that rate, or at the rate since the oldest fell due if that is higher. Null while nothing moves, as in an outage or a pause.",
        ),
      waitsFor: z.string().nullable().describe("What keeps most of it back, in words. Null if nothing waits."),
      expiring: z.int().describe("About how many would expire before their turn, at that rate."),
    }),
  ),
});

export type Backlog = z.output<typeof backlogView>;

async function countExpiring({ db, clock }: Context, stream: string, perSecond: number): Promise<number> {
  const now = clock.now();
  const [row] = await query<{ count: number }>(
    db,
    sql`select count(*)::int from (select expires_at, row_number() over (order by due_at, id) as place from deliveries
        where stream = ${stream} and ${isLate(now)}) queue
      where expires_at < ${at(now)} + place / ${perSecond}::float8 * interval '1 second'`,
  );
  return row?.count ?? 0;
}

/** Every stream in the settings, and any other that has mail waiting. */
export function readBacklog(ctx: Context): Promise<Backlog> {
  return report(ctx, async (read) => {
    const { db, clock, settings } = read;
    const now = clock.now();
    const queued = await query<{ stream: string; waiting: number; scheduled: number; since: number | null }>(
      db,
      sql`select stream, count(*) filter (where late)::int as waiting, count(*) filter (where not late)::int as scheduled,
          ${epochMs(sql`min(since) filter (where late)`)} as since
        from (select stream, ${isLate(now)} as late, ${WAITING_SINCE} as since from deliveries
          where state in ('pending_delivery', 'sending')) queued group by stream`,
    );
    const accepted = await query<{ stream: string; inMinute: number; sinceDue: number }>(
      db,
      sql`select stream, count(*)::int as "inMinute",
          count(*) filter (where started_at >= to_timestamp(queued.since / 1000))::int as "sinceDue"
        from attempts join deliveries on id = message_id
          left join json_to_recordset(${json(queued)}) as queued(stream text, since float8) using (stream)
        where started_at > ${at(now - SECONDS_OF_RATE * SECOND)} and outcome = 'accepted' group by stream`,
    );
    const streams = new Set([...Object.keys(settings.streams), ...queued.map(({ stream }) => stream)]);
    const obstacles = await readObstacles(read);
    const items = [...streams].map(async (stream) => {
      const { waiting = 0, scheduled = 0, since } = queued.find((row) => row.stream === stream) ?? {};
      const { inMinute = 0, sinceDue = 0 } = accepted.find((row) => row.stream === stream) ?? {};
      const oldestSeconds = Math.max(0, Math.floor((now - (since ?? now)) / SECOND));
      const perSecond = inMinute / SECONDS_OF_RATE;
      // Most of the minute may have come before a peak began.
      const pace = Math.max(perSecond, sinceDue / Math.min(oldestSeconds + 1, SECONDS_OF_RATE));
      const obstacle = obstacles.get(stream);
      const moves = perSecond > 0 && obstacle?.moves !== false;
      return {
        stream,
        waiting,
        scheduled,
        oldestSeconds,
        perSecond,
        drainsInSeconds: moves ? Math.ceil(waiting / pace) : null,
        waitsFor: obstacle?.because ?? null,
        expiring: waiting > 0 && moves ? await countExpiring(read, stream, pace) : 0,
      };
    });
    return { items: await Promise.all(items) };
  });
}

export interface OverdueStream extends Required<Affected> {
  stream: string;
  because: string;
}

const IS_PAUSED = sql`exists (select from pauses
  where name = case pauses.kind when 'stream' then stream when 'app' then app when 'template' then template end)`;

/** The streams with mail that has been due for `alerts.backlogAfter`, and that nobody has paused. */
export async function overdueStreams(ctx: Context): Promise<OverdueStream[]> {
  const now = ctx.clock.now();
  const overdue = await query<{ stream: string; since: number }>(
    ctx.db,
    sql`select stream, ${epochMs(sql`min(${WAITING_SINCE})`)} as since from deliveries
      where ${isLate(now)} and not ${IS_PAUSED} and ${WAITING_SINCE} <= ${at(now - ctx.settings.alerts.backlogAfter)}
      group by stream order by stream`,
  );
  if (overdue.length === 0) return [];
  const { isPaused } = await readHoldsAndPauses(ctx);
  const obstacles = await readObstacles(ctx, sql`not ${IS_PAUSED}`);
  const found: OverdueStream[] = [];
  for (const { stream, since } of overdue) {
    const because = obstacles.get(stream)?.because;
    const isStopped = ctx.settings.streams[stream]?.providers.every((name) => isPaused("provider", name));
    if (because && !isStopped)
      found.push({ ...(await affected(ctx, { stream, due: "true" })), stream, since, because });
  }
  return found;
}
