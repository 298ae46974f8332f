import { eq } from "drizzle-orm";
import { insertRows } from "@/db/rows";
import { type LinkRow, links, type VerificationRow, verificationKeys, verifications } from "@/db/schema/verifications";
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
