import { and, eq, type SQL, sql } from "drizzle-orm";
import { rowReader } from "@/db/rows";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import type { Context } from "./context";

const FIELDS = [
  "id",
  "version",
  "app",
  "stream",
  "lane",
  "canary",
  "secret",
  "verificationId",
  "kind",
  "copyOf",
  "round",
  "attemptCount",
  "inDoubt",
  "dueAt",
  "unsentSince",
  "addressHash",
  "senderHash",
] as const;

/** As much of a claimed message as its request needs. Reading whole rows would slow a backlog by a tenth. */
export type Leased = Pick<DeliveryRow, (typeof FIELDS)[number]>;

export const leasedColumns = (alias: string): SQL =>
  sql.raw(FIELDS.map((field) => `${alias}.${deliveries[field].name}`).join(", "));

export const readLeased = rowReader(deliveries, FIELDS);

/** False if the attempt has lost its lease. */
export async function renewLease({ db, clock }: Context, { id, attemptCount }: Leased, ms: number): Promise<boolean> {
  const renewed = await db
    .update(deliveries)
    .set({ dueAt: clock.now() + ms })
    .where(and(eq(deliveries.id, id), eq(deliveries.state, "sending"), eq(deliveries.attemptCount, attemptCount)))
    .returning({ id: deliveries.id });
  return renewed.length > 0;
}
