import { and, eq, ne, type SQL, sql } from "drizzle-orm";
import { webhooks } from "@/db/schema/webhooks";
import { Problem } from "@/lib/base/errors";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { endpointId } from "@/lib/ledger/write-webhooks";
import type { WebhookSettings } from "@/lib/settings/webhooks";
import { presentWebhook, readWebhookRow, type WebhookView } from "./list";
import { endOutage } from "./outage";

export const settingsOfEndpoint = (ctx: Context, endpoint: string): WebhookSettings | undefined =>
  ctx.settings.webhooks.find((settings) => endpointId(ctx, settings) === endpoint);

export const backlogOf = (endpoint: string): SQL | undefined =>
  and(eq(webhooks.endpoint, endpoint.replaceAll("\0", "")), ne(webhooks.state, "delivered"));

const ALL_ATTEMPTS = sql`${webhooks.attemptsBeforeReplay} + ${webhooks.attemptCount}`;

/** Due now, with a fresh budget. The id stays, so a receiver that already has one can tell. */
export async function requeue(tx: Context, which: SQL | undefined, endpoint: string): Promise<number> {
  await endOutage(tx, endpoint);
  const rows = await tx.db
    .update(webhooks)
    .set({ endpoint, state: "pending", dueAt: tx.clock.now(), attemptCount: 0, attemptsBeforeReplay: ALL_ATTEMPTS })
    .where(which)
    .returning({ id: webhooks.id });
  return rows.length;
}

export function replayWebhook(ctx: Context, id: string): Promise<WebhookView> {
  return transact(ctx, async (tx) => {
    const { endpoint, type } = await readWebhookRow(tx, id);
    if (!settingsOfEndpoint(tx, endpoint))
      throw new Problem(
        "wrong_state",
        "This webhook's endpoint is no longer in the settings. Move its backlog to another.",
      );
    await requeue(tx, eq(webhooks.id, id), endpoint);
    await apply(tx, { audit: [{ action: "webhook.replay", subjectId: id, detail: { type } }] });
    return presentWebhook(tx, await readWebhookRow(tx, id));
  });
}

/** After an endpoint's outage: everything that it has not taken, whether given up on or waiting out a long backoff. */
export function replayEndpoint(ctx: Context, endpoint: string): Promise<{ replayed: number }> {
  return transact(ctx, async (tx) => {
    if (!settingsOfEndpoint(tx, endpoint)) throw noSuch("webhook endpoint");
    const replayed = await requeue(tx, backlogOf(endpoint), endpoint);
    await apply(tx, { audit: [{ action: "webhook.replay_all", subjectId: endpoint, detail: { replayed } }] });
    return { replayed };
  });
}

/** Removes for good what an endpoint has not taken. */
export function dropBacklog(ctx: Context, endpoint: string): Promise<{ dropped: number }> {
  return transact(ctx, async (tx) => {
    const dropped = (await tx.db.delete(webhooks).where(backlogOf(endpoint)).returning({ id: webhooks.id })).length;
    if (dropped === 0) throw noSuch("backlog");
    await endOutage(tx, endpoint);
    await apply(tx, { audit: [{ action: "webhook.drop", subjectId: endpoint, detail: { dropped } }] });
    return { dropped };
  });
}
