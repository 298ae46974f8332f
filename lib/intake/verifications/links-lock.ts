import { type Db, lockName } from "@/db/database";
import { type Context, transact } from "@/lib/ledger/context";

const lastInLine = new WeakMap<Db, Promise<unknown>>();

/**
 * Runs `work` under the one lock that covers keys, accounts and both caps: the overall cap is one counter whatever else
 * is done. A process's requests queue for it in memory, so that a burst of sign-ups holds one connection and not all.
 */
export function withLinksLock<T>(ctx: Context, work: (tx: Context) => Promise<T>): Promise<T> {
  const run = (): Promise<T> =>
    transact(ctx, async (tx) => {
      await lockName(tx.db, "links");
      return work(tx);
    });
  const turn = (lastInLine.get(ctx.db) ?? Promise.resolve()).then(run, run);
  lastInLine.set(ctx.db, turn);
  return turn;
}
