import { and, desc, eq, isNotNull, type SQL } from "drizzle-orm";
import { z } from "zod";
import { deliveries, messages } from "@/db/schema/messages";
import type { Context } from "@/lib/ledger/context";
import { presentMessage } from "@/lib/ledger/messages/present";

export const accountView = z
  .object({
    id: z.string().describe("A keyed hash of the app and the account id, for `GET /people/{id}?account=`."),
    app: z.string(),
    accountId: z.string(),
    masked: z.boolean().describe("The account id holds an address, which is hidden."),
    isText: z.boolean().describe("The account id is the very text that was searched for."),
  })
  .meta({ id: "AccountFound" });
export type AccountFound = z.output<typeof accountView>;

const MOST_ACCOUNTS = 10;

/** The accounts that have mail at an address, the most recently mailed first. */
export async function accountsAt(ctx: Context, personId: string, text: string, where?: SQL): Promise<AccountFound[]> {
  const rows = await ctx.db
    .selectDistinctOn([messages.accountHash], { message: messages, delivery: deliveries })
    .from(messages)
    .innerJoin(deliveries, eq(deliveries.id, messages.id))
    .where(and(eq(messages.addressHash, personId), isNotNull(messages.accountHash), where))
    .orderBy(messages.accountHash, desc(messages.id))
    .limit(MOST_ACCOUNTS);
  return rows
    .sort((a, b) => b.message.id.localeCompare(a.message.id))
    .map(({ message, delivery }) => {
      const envelope = ctx.vault.open(message.envelope);
      const accountId = presentMessage(ctx, message, delivery, envelope).accountId ?? "";
      const [masked, isText] = [accountId !== envelope.accountId, text === envelope.accountId];
      return { id: message.accountHash ?? "", app: delivery.app, accountId, masked, isText };
    });
}
