import { or, type SQL, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import { messageIdOf } from "@/lib/policy/request";
import { RECIPIENT_KINDS } from "@/lib/policy/vocabulary";
import type { Context } from "../context";

export const MESSAGE_ID = sql<string>`coalesce(${deliveries.copyOf}, ${deliveries.id})`;

export const hasCopies = ({ kind }: Pick<DeliveryRow, "kind">): boolean => kind !== null;

export const ofMessages = (ids: readonly string[]): SQL | undefined =>
  or(anyId(deliveries.id, ids), anyId(deliveries.copyOf, ids));

/** The deliveries that share a message with one of these, or a batch that has no answer. Undefined if there can be none. */
export function inCompanyOf(rows: readonly DeliveryRow[]): SQL | undefined {
  const messageIds = [...new Set(rows.filter(hasCopies).map(messageIdOf))];
  const batchIds = [...new Set(rows.flatMap(({ batchId, evidence }) => (evidence === null && batchId) || []))];
  return or(
    messageIds.length > 0 ? ofMessages(messageIds) : undefined,
    batchIds.length > 0 ? anyId(deliveries.batchId, batchIds) : undefined,
  );
}

/** These deliveries and those in their company, by id. */
export async function withCompany({ db }: Context, rows: readonly DeliveryRow[]): Promise<DeliveryRow[]> {
  const condition = inCompanyOf(rows);
  const company = condition ? await db.select().from(deliveries).where(condition) : [];
  return [...new Map([...company, ...rows].map((row) => [row.id, row])).values()].sort(byId);
}

export const byId = (a: { id: string }, b: { id: string }): number => (a.id < b.id ? -1 : 1);

/** Of all the addresses of a message, the one that it is about. That is a copy if it was suppressed when the message came. */
export function firstRecipientOf(everyone: readonly DeliveryRow[]): DeliveryRow | undefined {
  const rank = ({ kind }: DeliveryRow): number => RECIPIENT_KINDS.indexOf(kind ?? "to");
  return everyone.toSorted((a, b) => rank(a) - rank(b) || byId(a, b))[0];
}
