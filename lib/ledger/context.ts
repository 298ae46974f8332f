import { sql } from "drizzle-orm";
import type { Db } from "@/db/database";
import type { Clock } from "@/lib/base/clock";
import { rootCause } from "@/lib/base/errors";
import type { Log } from "@/lib/base/log";
import type { Tracer } from "@/lib/base/tracing";
import type { Vault } from "@/lib/base/vault";
import type { Provider } from "@/lib/providers/provider";
import type { Settings } from "@/lib/settings/settings";
import type { Actor } from "./actor";

/** Everything that a verb or a pass may use. Tests give it a fake clock and a seeded `random`. */
export interface Context {
  db: Db;
  reports: Db;
  inTransaction: boolean;
  actor: Actor;
  settings: Settings;
  /** The app whose mail is being made, where it is not the default one. `forApp` sets it with its settings. */
  app?: string;
  /** The trace context of the request being served, which the messages that it makes will keep. */
  traceparent?: string;
  providers: ReadonlyMap<string, Provider>;
  vault: Vault;
  clock: Clock;
  random: () => number;
  log: Log;
  /** Absent while traces are off. */
  tracer?: Tracer;
  /** Hints that there is new work. Call it after the commit. */
  wake: () => void;
}

const DEADLOCK = "40P01";
const TRIES = 3;

/**
 * Runs `work` in a transaction, or in the caller's if one is open. After a deadlock it runs again, so it must do
 * nothing but read and write the ledger.
 */
export async function transact<T>(ctx: Context, work: (tx: Context) => Promise<T>): Promise<T> {
  if (ctx.inTransaction) return work(ctx);
  // Async, or work that throws at once would leave a failure of `limit` unhandled.
  const runIn = async (db: Db): Promise<T> => work({ ...ctx, db, inTransaction: true });
  for (let tries = 1; ; tries++) {
    try {
      return await ctx.db.transaction(async (db) => {
        // A process that freezes here must not keep its locks from the others.
        const limit = db.execute(sql`set local idle_in_transaction_session_timeout = '15s'`).execute();
        // The limit travels with the first statement, which spares a round trip.
        const [, result] = await Promise.all([limit, runIn(db)]);
        return result;
      });
    } catch (error) {
      if (rootCause(error).code !== DEADLOCK || tries === TRIES) throw error;
    }
  }
}

/** Runs a dashboard query on its own connections and under a time limit: a long one would stop vacuum. */
export function report<T>(ctx: Context, read: (ctx: Context) => Promise<T>): Promise<T> {
  if (ctx.inTransaction) return read(ctx);
  return ctx.reports.transaction(async (db) => {
    // A week of mail sorts in memory, and a range of ids is read by its index and not by scanning the table.
    await db.execute(sql`select set_config('statement_timeout', '10s', true), set_config('jit', 'off', true),
      set_config('work_mem', '64MB', true), set_config('random_page_cost', '1.1', true)`);
    return read({ ...ctx, db, inTransaction: true });
  });
}
