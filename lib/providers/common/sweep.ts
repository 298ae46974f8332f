import { z } from "zod";
import { MINUTE } from "@/lib/base/clock";
import { type FeedPage, isReadError, type ProviderEvent } from "../provider";
import { parseJson } from "./json";

/** Providers index events late, into pages that were already read. Half an hour is the most that any of them states. */
const DEEP_OVERLAP_MS = 45 * MINUTE;
const QUICK_OVERLAP_MS = 2 * MINUTE;
/** On a busy account the deep overlap is many pages, so most sweeps are quick ones. */
const DEEP_EVERY_MS = 5 * MINUTE;
const CHEAP_PAGES = 4;
/** A provider may forget a cursor. A sweep left for this long starts again, so a dead cursor cannot stop the feed. */
const CURSOR_LIFE_MS = 10 * MINUTE;

/** Room for a sweep that starts at the oldest log to finish before that log goes. */
const RETENTION_MARGIN_MS = 30 * MINUTE;

const sweepShape = z.object({
  from: z.number(),
  to: z.number(),
  deep: z.boolean(),
  pages: z.number(),
  cursor: z.string().nullable(),
  readAt: z.number(),
});
const checkpointShape = z.object({
  /** When the last finished sweep began, and the last finished deep one. */
  sweptTo: z.number(),
  deepTo: z.number(),
  deepPages: z.number(),
  sweep: sweepShape.optional(),
});
type Sweep = z.output<typeof sweepShape>;
type Checkpoint = z.output<typeof checkpointShape>;

/** The times stay the same for every page of a sweep. Paging is by cursor, so equal timestamps lose nothing. */
export interface Window {
  from: number;
  to: number;
  cursor: string | null;
}

export interface WindowPage {
  events: ProviderEvent[];
  next: string | null;
}

function beginSweep({ sweptTo, deepTo, deepPages }: Checkpoint, now: number): Sweep {
  const deep = deepPages <= CHEAP_PAGES || now - deepTo >= DEEP_EVERY_MS;
  const from = deep ? deepTo - DEEP_OVERLAP_MS : sweptTo - QUICK_OVERLAP_MS;
  return { from: Math.max(0, from), to: now, deep, pages: 0, cursor: null, readAt: now };
}

/** A provider answers 400 to a start that is older than its logs. Each later one is tried, to lose as little as can be. */
async function readRetained(
  sweep: Sweep,
  laterStarts: readonly number[],
  readPage: (window: Window) => Promise<WindowPage>,
): Promise<WindowPage & { sweep: Sweep }> {
  try {
    return { ...(await readPage(sweep)), sweep };
  } catch (error) {
    const from = laterStarts.find((start) => start > sweep.from);
    if (!isReadError(error) || error.status !== 400 || from === undefined) throw error;
    return readRetained({ ...sweep, from, to: Math.max(from, sweep.to), cursor: null }, laterStarts, readPage);
  }
}

/** Reads one page of a feed that is swept in overlapping windows of time. The checkpoint holds all of the state. */
export async function sweepFeed(
  start: { checkpoint: string | null; since: number },
  now: number,
  readPage: (window: Window) => Promise<WindowPage>,
  /** How long the provider may keep its events, longest first. */
  retentionsMs: readonly number[] = [],
): Promise<FeedPage> {
  const stored = checkpointShape.safeParse(parseJson(start.checkpoint ?? "")).data;
  const { sweep: unfinished, ...done } = stored ?? { sweptTo: start.since, deepTo: start.since, deepPages: 0 };
  const wanted = unfinished && now - unfinished.readAt < CURSOR_LIFE_MS ? unfinished : beginSweep(done, now);
  const starts = retentionsMs.map((ms) => now - ms + RETENTION_MARGIN_MS);
  const { events, next, sweep } = await readRetained(wanted, starts, readPage);
  const isCut = sweep.from > Math.max(wanted.from, done.sweptTo);
  const pages = sweep.pages + 1;
  const more = next !== null && next !== sweep.cursor;
  const checkpoint: Checkpoint = more
    ? { ...done, sweep: { ...sweep, pages, cursor: next, readAt: now } }
    : { ...done, sweptTo: sweep.to, ...(sweep.deep && { deepTo: sweep.to, deepPages: pages }) };
  return {
    events,
    checkpoint: JSON.stringify(checkpoint),
    more,
    ...(isCut && { gap: { from: done.sweptTo, to: sweep.from } }),
  };
}
