import { inArray } from "drizzle-orm";
import { anyId } from "@/db/database";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import { type VerificationRow, verifications } from "@/db/schema/verifications";
import { Problem } from "@/lib/base/errors";
import { isId } from "@/lib/base/ids";
import { maySee } from "./apps";
import type { Context } from "./context";
import { hasCopies, messageIdOf, ofMessages } from "./copies";

// Every writer locks in one order, so none waits for another in a circle: verifications, then messages, each by id.

export function lockVerifications({ db }: Context, ids: readonly string[]): Promise<VerificationRow[]> {
  return db.select().from(verifications).where(anyId(verifications.id, ids)).orderBy(verifications.id).for("update");
}

/** Locks these messages with their copies, and first the verifications whose status follows them. */
export async function lockDeliveries({ db }: Context, ids: readonly string[]): Promise<DeliveryRow[]> {
  if (ids.length === 0) return [];
  const owners = db.select({ id: deliveries.verificationId }).from(deliveries).where(anyId(deliveries.id, ids));
  await db
    .select({ id: verifications.id })
    .from(verifications)
    .where(inArray(verifications.id, owners))
    .orderBy(verifications.id)
    .for("update");
  const rows = await db.select().from(deliveries).where(anyId(deliveries.id, ids)).orderBy(deliveries.id).for("update");
  const whole = rows.filter(hasCopies).map(messageIdOf);
  if (whole.length > 0)
    await db
      .select({ id: deliveries.id })
      .from(deliveries)
      .where(ofMessages(whole))
      .orderBy(deliveries.id)
      .for("update");
  return rows;
}

export const noSuch = (thing: string): Problem => new Problem("not_found", `There is no ${thing} with that id.`);

export async function lockVerification(tx: Context, id: string): Promise<VerificationRow> {
  const [row] = isId(id) ? await lockVerifications(tx, [id]) : [];
  if (!row || !maySee(tx, row)) throw noSuch("verification");
  return row;
}

export async function lockDelivery(tx: Context, id: string): Promise<DeliveryRow> {
  const [row] = isId(id) ? await lockDeliveries(tx, [id]) : [];
  if (!row || !maySee(tx, row)) throw noSuch("message");
  return row;
}
