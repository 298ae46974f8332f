import { TransactionRollbackError } from "drizzle-orm";
import { type Context, transact } from "@/lib/ledger/context";
import { claim, withhold } from "./claim";
import { readOutlook } from "./plan";
import { endedWith, noReply } from "./send";
import { writeResults } from "./settle";

const ONE = { slots: 1, ordinarySlots: 1, bytes: 1 };

/**
 * Shows that the next request's acceptance could be recorded, or throws why not. False if no mail can leave.
 * It claims one, sends nothing, writes a reply and rolls it all back: an error's code alone cannot tell a full disk
 * from one row that will never be written.
 */
export async function rehearse(ctx: Context): Promise<boolean> {
  const outlook = await readOutlook(ctx);
  for (const provider of ctx.providers.keys()) {
    const withheld = await transact(ctx, async (tx) => {
      const {
        claimed: [request],
        withheld,
      } = await claim(tx, outlook, provider, ONE);
      if (!request) return withheld;
      await writeResults(tx, [endedWith(tx, request, { ...noReply("accepted", ""), providerMessageId: "rehearsal" })]);
      throw new TransactionRollbackError();
    }).catch((error: unknown) => (error instanceof TransactionRollbackError ? null : Promise.reject(error)));
    if (!withheld) return true;
    // Mail that the gate stops would stay first in line for ever.
    if (withheld.length > 0) return withhold(ctx, withheld).then(() => rehearse(ctx));
  }
  return false;
}
