import { and, desc, eq, gt } from "drizzle-orm";
import { type LinkRow, wrongCodes } from "@/db/schema/verifications";
import { DAY } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";

export const MOST_WRONG = { ofACode: 5, ofAMailboxInADay: 20 };

/** Wrong tries lock one code for good, or every code for a mailbox until a time. */
export type CodeLock = { of: "code" } | { of: "mailbox"; until: number };

export async function lockOn({ db, clock }: Context, link: LinkRow): Promise<CodeLock | null> {
  if (!link.codeHash) return null;
  const [oldestCounted] = await db
    .select({ createdAt: wrongCodes.createdAt })
    .from(wrongCodes)
    .where(and(eq(wrongCodes.mailboxHash, link.mailboxHash), gt(wrongCodes.createdAt, clock.now() - DAY)))
    .orderBy(desc(wrongCodes.createdAt))
    .offset(MOST_WRONG.ofAMailboxInADay - 1)
    .limit(1);
  if (oldestCounted) return { of: "mailbox", until: oldestCounted.createdAt + DAY };
  return link.wrongTries >= MOST_WRONG.ofACode ? { of: "code" } : null;
}
