import { eq, lte } from "drizzle-orm";
import { insertRows } from "@/db/rows";
import {
  type LinkRow,
  links,
  type VerificationRow,
  verificationKeys,
  verifications,
  wrongCodes,
} from "@/db/schema/verifications";
import type { Context } from "./context";

// A verification's status changes only through `apply`.

export async function insertVerifications({ db }: Context, rows: (typeof verifications.$inferInsert)[]): Promise<void> {
  await db.execute(insertRows(verifications, rows));
}

export async function updateVerification(
  { db }: Context,
  id: string,
  set: Partial<Pick<VerificationRow, "envelope" | "takenBy" | "takenById" | "takenAt">>,
): Promise<void> {
  await db.update(verifications).set(set).where(eq(verifications.id, id));
}

export async function insertLinks({ db }: Context, rows: LinkRow[]): Promise<void> {
  await db.execute(insertRows(links, rows));
}

export async function insertVerificationKeys(
  { db }: Context,
  rows: (typeof verificationKeys.$inferInsert)[],
): Promise<void> {
  if (rows.length > 0) await db.execute(insertRows(verificationKeys, rows));
}

/** Also forgets the wrong codes that no longer count. */
export async function countWrongCode(
  { db, clock }: Context,
  { messageId, mailboxHash, wrongTries }: LinkRow,
  since: number,
): Promise<void> {
  await db
    .update(links)
    .set({ wrongTries: wrongTries + 1 })
    .where(eq(links.messageId, messageId));
  await db.insert(wrongCodes).values({ mailboxHash, createdAt: clock.now() });
  await db.delete(wrongCodes).where(lte(wrongCodes.createdAt, since));
}
