import { isNotNull } from "drizzle-orm";
import { notWhole } from "@/db/restored";
import { messages } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import type { Context } from "@/lib/ledger/context";

/** Rows that were restored without their data key match no address, so everyone on the suppression list would be mailed. */
export async function checkDataKey({ db, vault }: Context): Promise<void> {
  const oldest = await Promise.all([
    db.select({ sealed: messages.envelope }).from(messages).orderBy(messages.id).limit(1),
    db
      .select({ sealed: suppressions.address })
      .from(suppressions)
      .where(isNotNull(suppressions.address))
      .orderBy(suppressions.id)
      .limit(1),
  ]);
  try {
    for (const { sealed } of oldest.flat()) if (sealed) vault.open<unknown>(sealed);
  } catch {
    throw notWhole("its rows were encrypted under another data key than the one that it holds");
  }
}
