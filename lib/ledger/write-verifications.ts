import { eq } from "drizzle-orm";
import { type LinkRow, links, type VerificationRow, verificationKeys, verifications } from "@/db/schema/verifications";
import type { Context } from "./context";

// A verification's status changes only through `apply`.

export async function insertVerification({ db }: Context, row: typeof verifications.$inferInsert): Promise<void> {
  await db.insert(verifications).values(row);
}

export async function updateVerification(
  { db }: Context,
  id: string,
  set: Partial<Pick<VerificationRow, "envelope" | "takenBy" | "takenAt">>,
): Promise<void> {
  await db.update(verifications).set(set).where(eq(verifications.id, id));
}

export async function insertLink({ db }: Context, row: LinkRow): Promise<void> {
  await db.insert(links).values(row);
}

export async function insertVerificationKey({ db }: Context, row: typeof verificationKeys.$inferInsert): Promise<void> {
  await db.insert(verificationKeys).values(row);
}
