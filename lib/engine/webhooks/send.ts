import { and, eq, lte, sql } from "drizzle-orm";
import { Webhook } from "standardwebhooks";
import { type WebhookRow, webhooks } from "@/db/schema/webhooks";
import { HOUR, SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { hasTime, type Pass } from "@/lib/ledger/pass";
import { endpointId } from "@/lib/ledger/write-webhooks";
import type { RetryPolicy } from "@/lib/policy/retry";
import type { WebhookSettings } from "@/lib/settings/webhooks";
import { afterPost, POST_LEASE_MS, post } from "./post";

const IN_FLIGHT = 32;
/** 32 attempts span about a day. Any failure is retried: a 404 is often a deploy. */
const RETRY: RetryPolicy = { base: 2 * SECOND, cap: HOUR, attempts: 32, elapsed: 24 * HOUR };

function claim(ctx: Context, endpoint: WebhookSettings): Promise<WebhookRow[]> {
  const now = ctx.clock.now();
  const due = ctx.db
    .select({ id: webhooks.id })
    .from(webhooks)
    .where(
      and(
        eq(webhooks.endpoint, endpointId(ctx, endpoint)),
        sql`${webhooks.state} = 'pending'`,
        lte(webhooks.dueAt, now),
      ),
    )
    .orderBy(webhooks.dueAt)
    .limit(IN_FLIGHT)
    .for("update", { skipLocked: true });
  return ctx.db
    .update(webhooks)
    .set({ dueAt: now + POST_LEASE_MS, attemptedAt: now, attemptCount: sql`${webhooks.attemptCount} + 1` })
    .where(sql`${webhooks.id} = any(array(${due}))`)
    .returning();
}

async function deliver(ctx: Context, { url, secret }: WebhookSettings, row: WebhookRow): Promise<boolean> {
  const body = JSON.stringify(ctx.vault.open(row.payload));
  const now = ctx.clock.now();
  const headers = {
    "webhook-id": row.id,
    "webhook-timestamp": String(Math.floor(now / SECOND)),
    "webhook-signature": new Webhook(secret).sign(row.id, new Date(now), body),
  };
  const posted = await post(ctx, { url, body, headers, secrets: [secret] });
  // A replay, or another process after a lost lease, has changed the count and owns the row now.
  await ctx.db
    .update(webhooks)
    .set({ ...afterPost(ctx, RETRY, row.attemptCount, posted), lastStatus: posted.status })
    .where(and(eq(webhooks.id, row.id), eq(webhooks.attemptCount, row.attemptCount)));
  return posted.error === null;
}

/** The pass for one endpoint. Each has a loop of its own, so that one which hangs holds up no other. */
export function sendWebhooks(endpoint: WebhookSettings): Pass {
  return async (ctx, limits) => {
    const counts = { delivered: 0, failed: 0 };
    while (hasTime(ctx, limits)) {
      const results = await Promise.all((await claim(ctx, endpoint)).map((row) => deliver(ctx, endpoint, row)));
      const delivered = results.filter(Boolean).length;
      counts.delivered += delivered;
      counts.failed += results.length - delivered;
      // An endpoint that took none is down. Its backlog waits for the next pass, and keeps its attempts.
      if (delivered === 0) break;
    }
    return counts;
  };
}
