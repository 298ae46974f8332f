import { and, eq, lte } from "drizzle-orm";
import { webhookOutages } from "@/db/schema/webhooks";
import { SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";

const [SHORTEST_GAP_MS, LONGEST_GAP_MS] = [SECOND, 10 * SECOND];

export async function beginOutage({ db, clock }: Context, endpoint: string): Promise<void> {
  const since = clock.now();
  await db
    .insert(webhookOutages)
    .values({ endpoint, since, probeAt: since + SHORTEST_GAP_MS })
    .onConflictDoNothing();
}

export async function endOutage({ db }: Context, endpoint: string): Promise<void> {
  await db.delete(webhookOutages).where(eq(webhookOutages.endpoint, endpoint));
}

/** Whether this process may send: freely, one request as a probe, or nothing yet. */
export async function takeTurn({ db, clock }: Context, endpoint: string): Promise<"send" | "probe" | "wait"> {
  const [outage] = await db.select().from(webhookOutages).where(eq(webhookOutages.endpoint, endpoint));
  if (!outage) return "send";
  const now = clock.now();
  const gapMs = Math.min(Math.max(SHORTEST_GAP_MS, (now - outage.since) / 2), LONGEST_GAP_MS);
  const taken = await db
    .update(webhookOutages)
    .set({ probeAt: now + gapMs })
    .where(and(eq(webhookOutages.endpoint, endpoint), lte(webhookOutages.probeAt, now)))
    .returning();
  return taken.length > 0 ? "probe" : "wait";
}
