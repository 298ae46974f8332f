import { sql } from "drizzle-orm";
import { z } from "zod";
import { query } from "@/db/database";
import { iso } from "@/lib/base/clock";
import { FAILURE_CLASS, IS_TERMINAL_FAILURE } from "@/lib/intake/messages/filter";
import { type Context, report } from "@/lib/ledger/context";
import { type Cover, coverSince } from "@/lib/ledger/counts/periods";
import { STATUS_CLASSES } from "@/lib/policy/vocabulary";
import { type DuplicateKind, duplicatesIn } from "./duplicates";
import { pendingAgeView, readPendingAge } from "./pending-age";
import { outcomesIn } from "./tallies";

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

type Outcomes = Pick<Signals, "terminalFailuresByStatusClass" | "reviewShare">;

async function readOutcomes({ db }: Context, cover: Cover): Promise<Outcomes> {
  const groups = await query<{ state: string; statusClass: string | null; count: number }>(
    db,
    sql`select state, case when ${IS_TERMINAL_FAILURE} then ${FAILURE_CLASS} end as "statusClass", sum(messages)::int as count
      from ${outcomesIn(cover)} counts group by 1, 2`,
  );
  const sum = (field: "state" | "statusClass", value: string): number =>
    groups.reduce((total, group) => total + (group[field] === value ? group.count : 0), 0);
  const byClass = Object.fromEntries(FAILURE_CLASSES.map((name) => [name, sum("statusClass", name)]));
  const needsReview = sum("state", "needs_review");
  const total = groups.reduce((all, { count }) => all + count, 0);
  return {
    terminalFailuresByStatusClass: byClass as Outcomes["terminalFailuresByStatusClass"],
    reviewShare: { needsReview, total, ratio: total === 0 ? 0 : needsReview / total },
  };
}

async function countDuplicates({ db }: Context, cover: Cover): Promise<Signals["duplicateKeys"]> {
  const count = async (kind: DuplicateKind): Promise<number> => {
    const [row] = await query<{ count: number | null }>(
      db,
      sql`select sum(count)::int as count from ${duplicatesIn(kind, cover)} found`,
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
    report(ctx, async (read) => readOutcomes(read, await coverSince(read, since))),
    report(ctx, async (read) => countDuplicates(read, await coverSince(read, since))),
  ]);
  return { since: iso(since), pendingVerificationAge, duplicateKeys, ...outcomes };
}
