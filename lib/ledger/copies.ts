import { or, type SQL, sql } from "drizzle-orm";
import { anyId } from "@/db/database";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import { regroup } from "@/lib/policy/copies";
import type { Step } from "@/lib/policy/delivery";
import type { Context } from "./context";

/** The message that a delivery belongs to, which holds the content. For its recipient it is the same id. */
export const messageIdOf = ({ id, copyOf }: Pick<DeliveryRow, "id" | "copyOf">): string => copyOf ?? id;
export const MESSAGE_ID = sql<string>`coalesce(${deliveries.copyOf}, ${deliveries.id})`;

export const hasCopies = ({ kind }: Pick<DeliveryRow, "kind">): boolean => kind !== null;

export const ofMessages = (ids: readonly string[]): SQL | undefined =>
  or(anyId(deliveries.id, ids), anyId(deliveries.copyOf, ids));

/** The deliveries to every address of those among these that have copies, each message's recipient first. */
export async function withTheirCopies({ db }: Context, rows: readonly DeliveryRow[]): Promise<DeliveryRow[]> {
  const ids = rows.filter(hasCopies).map(messageIdOf);
  return ids.length === 0 ? [] : db.select().from(deliveries).where(ofMessages(ids)).orderBy(deliveries.id);
}

export const leadIdOf = ({ id, leadId }: DeliveryRow): string => leadId ?? id;

/** Adds what these steps mean for the others in their groups. `lockDeliveries` has locked those too. */
export async function withFollowers(
  tx: Context,
  steps: readonly Step<DeliveryRow>[],
): Promise<readonly Step<DeliveryRow>[]> {
  const grouped = steps.filter(({ before }) => hasCopies(before));
  if (grouped.length === 0) return steps;
  const everyone = await withTheirCopies(
    tx,
    grouped.map(({ before }) => before),
  );
  const regrouped = [...new Set(grouped.map(({ before }) => leadIdOf(before)))].flatMap((leadId) =>
    regroup(
      [...everyone.filter(({ id }) => id === leadId), ...everyone.filter((member) => member.leadId === leadId)],
      grouped.filter(({ before }) => leadIdOf(before) === leadId),
      tx.clock.now(),
    ),
  );
  return [...steps.filter(({ before }) => !hasCopies(before)), ...regrouped];
}

/** The ids of those that go in these deliveries' requests. */
export async function followersOf({ db }: Context, leadIds: readonly string[]): Promise<string[]> {
  const rows = await db.select({ id: deliveries.id }).from(deliveries).where(anyId(deliveries.leadId, leadIds));
  return rows.map(({ id }) => id);
}
