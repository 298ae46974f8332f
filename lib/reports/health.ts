import { sql } from "drizzle-orm";
import { z } from "zod";
import { checkRoom, type RefusedWrites } from "@/db/disk";
import { passes } from "@/db/schema/engine";
import { SECOND, systemClock } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import type { Context } from "@/lib/ledger/context";

/** Seconds since each named loop last finished a pass, in any process. Null if it never has. */
export type PassAges = Record<string, number | null>;

export const healthView = z
  .object({
    status: z.literal("ok"),
    secondsSinceLastPass: z
      .record(z.string(), z.number().nullable())
      .describe("By loop, in any process. Null for one that has not finished a pass yet."),
  })
  .meta({ id: "Health" });

const PATIENCE_MS = 3 * SECOND;

export async function readPassAges({ db, clock }: Context, loops: readonly string[]): Promise<PassAges> {
  const rows = await db.select().from(passes);
  const ageOf = (loop: string): number | null => {
    const row = rows.find(({ name }) => name === loop);
    return row ? Math.max(0, clock.now() - row.finishedAt) / SECOND : null;
  };
  return Object.fromEntries(loops.map((loop) => [loop, ageOf(loop)]));
}

/** Only the database can fail this. An idle worker must not take the API, which still stores mail, out of service. */
export async function checkHealth(
  ctx: Context,
  loops: readonly string[],
  refusedWrites: RefusedWrites,
): Promise<z.output<typeof healthView>> {
  refusedWrites.check();
  // A database that is frozen or cut off refuses nothing: it only never answers.
  const answered = new AbortController();
  // It changes no row, but a database that has turned read-only refuses it, as it would refuse mail.
  const writable = ctx.db.execute(sql`delete from ${passes} where false`);
  const read = writable.then(() => checkRoom(ctx.db)).then(() => readPassAges(ctx, loops));
  const ages = await Promise.race([read, systemClock.sleep(PATIENCE_MS, answered.signal)]).finally(() =>
    answered.abort(),
  );
  if (!ages) throw new Problem("database_unavailable", "The ledger's database has not answered for 3 s.");
  return { status: "ok", secondsSinceLastPass: ages };
}
