import { inArray, sql } from "drizzle-orm";
import { anyId, query } from "@/db/database";
import { rowReader } from "@/db/rows";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import { type VerificationRow, verifications } from "@/db/schema/verifications";
import { Problem } from "@/lib/base/errors";
import { isId } from "@/lib/base/ids";
import { maySee } from "../apps";
import type { Context } from "../context";
import { MESSAGE_ID } from "../messages/copies";

/** Several times quicker than a query of Drizzle's, for rows this wide. */
export const readDelivery = rowReader(deliveries);

// Every writer locks in one order, so none waits for another in a circle: verifications, then deliveries, each by id.

export function lockVerifications({ db }: Context, ids: readonly string[]): Promise<VerificationRow[]> {
  return db.select().from(verifications).where(anyId(verifications.id, ids)).orderBy(verifications.id).for("update");
}

/** Locks these deliveries, and first the verifications whose status follows them. */
export async function lockDeliveries({ db }: Context, ids: readonly string[]): Promise<DeliveryRow[]> {
  if (ids.length === 0) return [];
  const owners = db.select({ id: deliveries.verificationId }).from(deliveries).where(anyId(deliveries.id, ids));
  await db
    .select({ id: verifications.id })
    .from(verifications)
    .where(inArray(verifications.id, owners))
    .orderBy(verifications.id)
    .for("update");
  const rows = await query(db, sql`select * from deliveries where ${anyId(deliveries.id, ids)} order by id for update`);
  return rows.map(readDelivery);
}

/** Locks every address of the messages that have a delivery or an item with one of these ids. */
export async function lockMessages(tx: Context, ids: readonly string[]): Promise<DeliveryRow[]> {
  if (ids.length === 0) return [];
  const named = sql`array(select ${MESSAGE_ID} from deliveries
    where kind is not null and (${anyId(deliveries.id, ids)} or ${anyId(deliveries.itemId, ids)}))`;
  const others = await tx.db
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(sql`id = any(${named}) or copy_of = any(${named})`);
  return lockDeliveries(tx, [...ids, ...others.map(({ id }) => id)]);
}

export const noSuch = (thing: string): Problem => new Problem("not_found", `There is no ${thing} with that id.`);

export async function lockVerification(tx: Context, id: string): Promise<VerificationRow> {
  const [row] = isId(id) ? await lockVerifications(tx, [id]) : [];
  if (!row || !maySee(tx, row)) throw noSuch("verification");
  return row;
}

/** Locks a message's every address, and gives the one with this id. */
export async function lockDelivery(tx: Context, id: string): Promise<DeliveryRow> {
  const row = (isId(id) ? await lockMessages(tx, [id]) : []).find((one) => one.id === id.toLowerCase());
  if (!row || !maySee(tx, row)) throw noSuch("message");
  return row;
}
