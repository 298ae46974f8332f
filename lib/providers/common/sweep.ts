import { z } from "zod";
import { MINUTE } from "@/lib/base/clock";
import type { FeedPage, ProviderEvent } from "../provider";
import { parseJson } from "./json";

/** Providers index events late, into pages that were already read. Half an hour is the most that any of them states. */
const DEEP_OVERLAP_MS = 45 * MINUTE;
const QUICK_OVERLAP_MS = 2 * MINUTE;
/** On a busy account the deep overlap is many pages, so most sweeps are quick ones. */
const DEEP_EVERY_MS = 5 * MINUTE;
const CHEAP_PAGES = 4;
/** A provider may forget a cursor. A sweep left for this long starts again, so a dead cursor cannot stop the feed. */
const CURSOR_LIFE_MS = 10 * MINUTE;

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

function beginSweep({ sweptTo, deepTo, deepPages }: Checkpoint, now: number): z.output<typeof sweepShape> {
  const deep = deepPages <= CHEAP_PAGES || now - deepTo >= DEEP_EVERY_MS;
  const from = deep ? deepTo - DEEP_OVERLAP_MS : sweptTo - QUICK_OVERLAP_MS;
  return { from: Math.max(0, from), to: now, deep, pages: 0, cursor: null, readAt: now };
}

/** Reads one page of a feed that is swept in overlapping windows of time. The checkpoint holds all of the state. */
export async function sweepFeed(
  start: { checkpoint: string | null; since: number },
  now: number,
  readPage: (window: Window) => Promise<WindowPage>,
): Promise<FeedPage> {
  const stored = checkpointShape.safeParse(parseJson(start.checkpoint ?? "")).data;
  const { sweep: unfinished, ...done } = stored ?? { sweptTo: start.since, deepTo: start.since, deepPages: 0 };
  const sweep = unfinished && now - unfinished.readAt < CURSOR_LIFE_MS ? unfinished : beginSweep(done, now);
  const { events, next } = await readPage(sweep);
  const pages = sweep.pages + 1;
  const more = next !== null && next !== sweep.cursor;
  const checkpoint: Checkpoint = more
    ? { ...done, sweep: { ...sweep, pages, cursor: next, readAt: now } }
    : { ...done, sweptTo: sweep.to, ...(sweep.deep && { deepTo: sweep.to, deepPages: pages }) };
  return { events, checkpoint: JSON.stringify(checkpoint), more };
}
