import { setTimeout as delay } from "node:timers/promises";
import { and, eq, sql } from "drizzle-orm";
import { Webhook } from "standardwebhooks";
import { at, json } from "@/db/database";
import { type WebhookRow, webhooks } from "@/db/schema/webhooks";
import { HOUR, SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { type Counts, hasTime, type Pass, type PassLimits } from "@/lib/ledger/pass";
import { endpointId } from "@/lib/ledger/write-webhooks";
import type { RetryPolicy } from "@/lib/policy/retry";
import type { WebhookSettings } from "@/lib/settings/webhooks";
import { beginOutage, endOutage, takeTurn } from "./outage";
import { afterPost, POST_LEASE_MS, post } from "./post";

const IN_FLIGHT = 32;
/** More places, which a wave of slow notices cannot fill. */
const FOR_SIGN_UPS = 4;
/** With the requests that are stuck. */
const MOST_OPEN = 160;
/** Different webhooks in a row. */
const FAILURES_OF_AN_OUTAGE = 8;
/** For new webhooks, while every request in flight is slow. */
const LOOK_AGAIN_MS = 200;
/** 32 attempts span about a day. Any failure is retried: a 404 is often a deploy. */
const RETRY: RetryPolicy = { base: 2 * SECOND, cap: HOUR, attempts: 32, elapsed: 24 * HOUR };

/** Sign-ups first. They may take `extra` places beyond `room`. */
function claim(
  { db, clock }: Context,
  endpoint: string,
  room: number,
  extra: number,
  order = sql`due_at`,
): Promise<WebhookRow[]> {
  const now = clock.now();
  const due = sql`select id from webhooks where endpoint = ${endpoint} and state = 'pending' and due_at <= ${at(now)}`;
  const chosen = sql`with sign_ups as (
      ${due} and type like 'verification.%' order by ${order} limit ${Math.max(0, room + extra)} for update skip locked
    ), others as (
      ${due} and type not like 'verification.%' order by ${order}
      limit greatest(0, ${room} - (select count(*) from sign_ups)) for update skip locked
    ) select id from sign_ups union all select id from others`;
  return db
    .update(webhooks)
    .set({ dueAt: now + POST_LEASE_MS, attemptedAt: now, attemptCount: sql`${webhooks.attemptCount} + 1` })
    .where(sql`${webhooks.id} = any(array(${chosen}))`)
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
  const { status, error } = posted;
  const attempts = sql`${webhooks.attempts} || ${json([{ at: now, status, error }])}::jsonb`;
  const isIt = eq(webhooks.id, row.id);
  const settled = await ctx.db
    .update(webhooks)
    .set({ ...afterPost(ctx, RETRY, row.attemptCount, posted), lastStatus: status, attempts })
    .where(
      and(
        isIt,
        eq(webhooks.attemptCount, row.attemptCount),
        eq(webhooks.attemptsBeforeReplay, row.attemptsBeforeReplay),
      ),
    )
    .returning({ id: webhooks.id });
  // A replay, or another process after a lost lease, has changed a count and owns the row now.
  if (settled.length === 0) await ctx.db.update(webhooks).set({ attempts }).where(isIt);
  return posted.error === null;
}

/** One process's requests to one endpoint. A place is filled as soon as it is free, so none waits for the slowest. */
class Sender {
  readonly #settings: WebhookSettings;
  /** Each request in flight, with how many had been delivered when it left. */
  readonly #inFlight = new Map<Promise<void>, number>();
  readonly #failedInARow = new Set<string>();
  readonly #errors: unknown[] = [];
  readonly #totals = { delivered: 0, failed: 0 };
  #onSettled = (): void => undefined;

  constructor(settings: WebhookSettings) {
    this.#settings = settings;
  }

  /** A request that many others have overtaken is stuck by itself, and no sign that the endpoint is busy. */
  #room(): number {
    const busy = [...this.#inFlight.values()].filter((then) => this.#totals.delivered - then < 2 * IN_FLIGHT).length;
    return Math.min(IN_FLIGHT - busy, MOST_OPEN - this.#inFlight.size);
  }

  #start(ctx: Context, row: WebhookRow): void {
    const request: Promise<void> = deliver(ctx, this.#settings, row)
      .then((taken) => {
        this.#totals[taken ? "delivered" : "failed"]++;
        if (taken) this.#failedInARow.clear();
        else this.#failedInARow.add(row.id);
      })
      .catch((error: unknown) => void this.#errors.push(error))
      .finally(() => {
        this.#inFlight.delete(request);
        this.#onSettled();
      });
    this.#inFlight.set(request, this.#totals.delivered);
  }

  /** From either end of the backlog by chance, so that webhooks which the app refuses cannot keep an outage on. */
  async #probe(ctx: Context, endpoint: string): Promise<boolean> {
    const [row] = await claim(ctx, endpoint, 1, 0, ctx.random() < 0.5 ? sql`due_at` : sql`due_at desc`);
    if (!row) return false;
    const taken = await deliver(ctx, this.#settings, row);
    this.#totals[taken ? "delivered" : "failed"]++;
    if (taken) await endOutage(ctx, endpoint);
    return taken;
  }

  async #flow(ctx: Context, endpoint: string, limits: PassLimits): Promise<void> {
    while (hasTime(ctx, limits) && this.#errors.length === 0) {
      if (this.#failedInARow.size >= FAILURES_OF_AN_OUTAGE) {
        this.#failedInARow.clear();
        return beginOutage(ctx, endpoint);
      }
      const settled = new Promise<void>((resolve) => {
        this.#onSettled = resolve;
      });
      const idle = this.#inFlight.size === 0;
      // The place of a failed request stays empty until one is taken, so a dead endpoint gets no second wave.
      const room = this.#room() - (idle ? 0 : this.#failedInARow.size);
      const rows = await claim(ctx, endpoint, room, FOR_SIGN_UPS);
      if (idle && rows.length === 0) return;
      for (const row of rows) this.#start(ctx, row);
      await Promise.race([settled, delay(LOOK_AGAIN_MS)]);
    }
  }

  async pass(ctx: Context, limits: PassLimits): Promise<Counts> {
    const before = { ...this.#totals };
    const endpoint = endpointId(ctx, this.#settings);
    const turn = await takeTurn(ctx, endpoint);
    // What failed as the outage began is old news.
    if (turn !== "send") this.#failedInARow.clear();
    if (turn === "send" || (turn === "probe" && (await this.#probe(ctx, endpoint))))
      await this.#flow(ctx, endpoint, limits);
    // A long-lived loop that ran out of time starts its next pass at once, and that takes these requests over.
    const goesOn = limits.signal?.aborted === false && !hasTime(ctx, limits);
    if (!goesOn) await Promise.all(this.#inFlight.keys());
    if (this.#errors.length > 0) throw this.#errors.splice(0)[0];
    return { delivered: this.#totals.delivered - before.delivered, failed: this.#totals.failed - before.failed };
  }
}

/** The pass for one endpoint. Each has a loop of its own, so that one which hangs holds up no other. */
export function sendWebhooks(endpoint: WebhookSettings): Pass {
  const sender = new Sender(endpoint);
  return (ctx, limits) => sender.pass(ctx, limits);
}
