import { type SQL, sql } from "drizzle-orm";
import { at, query } from "@/db/database";
import { MINUTE, SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { epochMs, madeSince } from "@/lib/reports/window";
import { type AlertHistory, thresholdFor } from "./rule";

const WINDOW_MS = 15 * MINUTE;
const SHORTEST_LULL_MS = 40 * SECOND;
/** A wave is over when its rate has fallen this many times. */
const FALL = 5;

export interface Wave {
  /** Where counting started. */
  from: number;
  count: number;
  people: number;
  first: number;
  last: number;
  /** The commonest. */
  cause: string | null;
}

export interface WaveOf {
  subject: string;
  minimum: number;
  /** Of the messages taken in over the same time. */
  percent?: number;
  /** What has happened from a time on, as `(happened_at, address_hash, cause)`. */
  rows(from: number): SQL;
}

async function countOf({ db }: Context, rows: SQL): Promise<number> {
  const [row] = await query<{ count: number }>(db, sql`select count(*)::int from (${rows}) found`);
  return row?.count ?? 0;
}

/** A fast wave proves its end in 40 s. A trickle needs a lull of several of its own gaps, or it would flap. */
async function isOver(ctx: Context, { from, count, first, last }: Wave, rows: SQL): Promise<boolean> {
  const gapMs = (last - first) / Math.max(1, count - 1);
  // Bounces arrive in batches, one for each poll.
  const lullMs = Math.max(SHORTEST_LULL_MS, 2 * ctx.settings.reconciler.every, FALL * gapMs);
  const lullStart = Math.max(from, ctx.clock.now() - lullMs);
  const lately = await countOf(ctx, sql`select from (${rows}) found where happened_at >= ${at(lullStart)}`);
  const expected = count * Math.min(1, lullMs / (last - first));
  return lately < Math.floor(expected) / FALL;
}

/**
 * Many bad things in the last 15 minutes. Its alert ends when they stop, not when they leave the window, and what one
 * alert has counted never raises another. The lull has been waited out here, so its rule can resolve at once.
 */
export async function findWave(ctx: Context, past: AlertHistory, of: WaveOf): Promise<Wave | null> {
  const from = Math.max(ctx.clock.now() - WINDOW_MS, past.lastResolvedAt(of.subject) ?? 0);
  const rows = of.rows(from);
  const [found] = await query<Omit<Wave, "from">>(
    ctx.db,
    sql`select count(*)::int, count(distinct address_hash collate "C")::int as people,
        ${epochMs(sql`min(happened_at)`)} as first, ${epochMs(sql`max(happened_at)`)} as last,
        mode() within group (order by cause) as cause
      from (${rows}) found`,
  );
  if (!found || found.count < thresholdFor(past, of.subject, of.minimum)) return null;
  if (of.percent !== undefined) {
    const takenIn = await countOf(ctx, sql`select from messages where ${madeSince(sql`id`, from)}`);
    if (found.count * 100 < takenIn * thresholdFor(past, of.subject, of.percent)) return null;
  }
  const wave = { ...found, from };
  // A burst that came and went between two passes still fires.
  return past.openSince(of.subject) !== undefined && (await isOver(ctx, wave, rows)) ? null : wave;
}
