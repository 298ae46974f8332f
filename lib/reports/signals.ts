import { sql } from "drizzle-orm";
import { z } from "zod";
import { query } from "@/db/database";
import { iso } from "@/lib/base/clock";
import { FAILURE_CLASS } from "@/lib/intake/messages/filter";
import { type Context, report } from "@/lib/ledger/context";
import { STATUS_CLASSES } from "@/lib/policy/vocabulary";
import { type DuplicateKind, duplicatesSince } from "./duplicates";
import { pendingAgeView, readPendingAge } from "./pending-age";
import { madeSince } from "./window";

const FAILURE_CLASSES = [...STATUS_CLASSES, "other"] as const;
export type FailureClass = (typeof FAILURE_CLASSES)[number];

export const signalsView = z
  .object({
    since: z.iso.datetime().describe("The start of the window. Messages count by when they were taken in."),
    pendingVerificationAge: pendingAgeView,
    terminalFailuresByStatusClass: z
      .record(z.enum(FAILURE_CLASSES), z.int())
      .describe(
        "Messages that are undeliverable or in review. `other` met no failed reply, as with expired or suppressed mail.",
      ),
    duplicateKeys: z.object({
      replays: z.int().describe("Requests."),
      conflicts: z.int().describe("Requests."),
      suspected: z.int().describe("Messages with the recipient and content of an earlier one in the window."),
      possible: z.int().describe("Messages that Sendledger may have sent twice."),
    }),
    reviewShare: z.object({ needsReview: z.int(), total: z.int(), ratio: z.number() }),
  })
  .meta({ id: "Signals" });
export type Signals = z.output<typeof signalsView>;

export const IS_TERMINAL_FAILURE = sql`state in ('undeliverable', 'needs_review')`;

type Outcomes = Pick<Signals, "terminalFailuresByStatusClass" | "reviewShare">;

async function readOutcomes({ db }: Context, since: number): Promise<Outcomes> {
  const inWindow = madeSince(sql`id`, since);
  const groups = await query<{ state: string | null; statusClass: string | null; count: number }>(
    db,
    sql`select state, ${FAILURE_CLASS} as "statusClass", count(*)::int from deliveries
        where ${IS_TERMINAL_FAILURE} and ${inWindow} group by state, status_class
      union all select null, null, count(*)::int from messages where ${inWindow}`,
  );
  const sum = (field: "state" | "statusClass", value: string | null): number =>
    groups.reduce((total, group) => total + (group[field] === value ? group.count : 0), 0);
  const byClass = Object.fromEntries(FAILURE_CLASSES.map((name) => [name, sum("statusClass", name)]));
  const [needsReview, total] = [sum("state", "needs_review"), sum("state", null)];
  return {
    terminalFailuresByStatusClass: byClass as Outcomes["terminalFailuresByStatusClass"],
    reviewShare: { needsReview, total, ratio: total === 0 ? 0 : needsReview / total },
  };
}

async function countDuplicates({ db }: Context, since: number): Promise<Signals["duplicateKeys"]> {
  const count = async (kind: DuplicateKind): Promise<number> => {
    const [row] = await query<{ count: number }>(
      db,
      sql`select count(*)::int from ${duplicatesSince(kind, since)} found`,
    );
    return row?.count ?? 0;
  };
  return {
    replays: await count("replays"),
    conflicts: await count("conflicts"),
    suspected: await count("suspected"),
    possible: await count("possible"),
  };
}

/** The four signals over the last `window` milliseconds. */
export async function readSignals(ctx: Context, window: number): Promise<Signals> {
  const since = ctx.clock.now() - window;
  const [pendingVerificationAge, outcomes, duplicateKeys] = await Promise.all([
    readPendingAge(ctx),
    report(ctx, (read) => readOutcomes(read, since)),
    report(ctx, (read) => countDuplicates(read, since)),
  ]);
  return { since: iso(since), pendingVerificationAge, duplicateKeys, ...outcomes };
}
