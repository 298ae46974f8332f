import { TransactionRollbackError } from "drizzle-orm";
import { type Context, transact } from "@/lib/ledger/context";
import { readHoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import { claim } from "./claim";
import { givenBack, noReply } from "./send";
import { writeResults } from "./settle";

const ONE = { slots: 1, ordinarySlots: 1, bytes: 1 };

/**
 * Shows that the next message's acceptance could be recorded, or throws why not. False if no mail is due.
 * It claims one, sends nothing, writes a reply and rolls it all back: an error's code alone cannot tell a full disk
 * from one row that will never be written.
 */
export function rehearse(ctx: Context): Promise<boolean> {
  return transact(ctx, async (tx) => {
    const holds = await readHoldsAndPauses(tx);
    for (const provider of tx.providers.keys()) {
      const [claimed] = (await claim(tx, holds, provider, ONE)).claimed;
      if (!claimed) continue;
      const reply = { ...noReply("accepted", ""), providerMessageId: claimed.delivery.id };
      await writeResults(tx, [{ ...givenBack(tx, claimed), reply }]);
      throw new TransactionRollbackError();
    }
    return false;
  }).catch((error: unknown) => error instanceof TransactionRollbackError || Promise.reject(error));
}
