import { and, eq, ne, type SQL } from "drizzle-orm";
import { webhooks } from "@/db/schema/webhooks";
import { Problem } from "@/lib/base/errors";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/lock";
import { endpointId } from "@/lib/ledger/write-webhooks";
import { presentWebhook, readWebhookRow, type WebhookView } from "./list";

const isConfigured = (ctx: Context, endpoint: string): boolean =>
  ctx.settings.webhooks.some((settings) => endpointId(ctx, settings) === endpoint);

/** Due now, with a fresh budget. The id stays, so a receiver that already has one can tell. */
async function requeue({ db, clock }: Context, which: SQL | undefined): Promise<number> {
  const rows = await db
    .update(webhooks)
    .set({ state: "pending", dueAt: clock.now(), attemptCount: 0 })
    .where(which)
    .returning({ id: webhooks.id });
  return rows.length;
}

export function replayWebhook(ctx: Context, id: string): Promise<WebhookView> {
  return transact(ctx, async (tx) => {
    const { endpoint, type } = await readWebhookRow(tx, id);
    if (!isConfigured(tx, endpoint))
      throw new Problem("wrong_state", "This webhook's endpoint is no longer in the settings.");
    await requeue(tx, eq(webhooks.id, id));
    await apply(tx, { audit: [{ action: "webhook.replay", subjectId: id, detail: { type } }] });
    return presentWebhook(tx, await readWebhookRow(tx, id));
  });
}

/** After an endpoint's outage: everything that it has not taken, whether given up on or waiting out a long backoff. */
export function replayEndpoint(ctx: Context, endpoint: string): Promise<{ replayed: number }> {
  return transact(ctx, async (tx) => {
    if (!isConfigured(tx, endpoint)) throw noSuch("webhook endpoint");
    const replayed = await requeue(tx, and(eq(webhooks.endpoint, endpoint), ne(webhooks.state, "delivered")));
    await apply(tx, { audit: [{ action: "webhook.replay_all", subjectId: endpoint, detail: { replayed } }] });
    return { replayed };
  });
}
