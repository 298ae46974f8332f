import { eq, min } from "drizzle-orm";
import { deliveries } from "@/db/schema/messages";
import { DAY, HOUR, MINUTE, SECOND } from "@/lib/base/clock";
import { poll } from "@/lib/reconcile/poll";
import { sweep } from "@/lib/reconcile/sweep";
import type { Runtime } from "@/lib/runtime/runtime";
import type { Incident, Incidents } from "./incidents";
import type { SampleShop } from "./traffic";

export const HISTORY_MS = DAY;

/** Runs the engine until nothing waits, or until `until`. */
async function settle({ ctx, dispatcher }: Runtime, until: number): Promise<void> {
  const { clock, db } = ctx;
  while (clock.now() < until) {
    await dispatcher.pass({ until });
    const [next] = await db
      .select({ dueAt: min(deliveries.dueAt) })
      .from(deliveries)
      .where(eq(deliveries.state, "pending_delivery"));
    if (!next?.dueAt) return;
    await clock.sleep(Math.min(Math.max(next.dueAt - clock.now(), 2 * SECOND), until - clock.now()));
  }
}

interface Beat {
  /** Before the end of the history. */
  agoMs: number;
  messages: number;
  incident?: Incident;
  /** Recipients whom the demo's guide names. */
  also?(shop: SampleShop): Promise<void>;
}

const busyness = (agoMs: number): number => 1 + 0.55 * Math.cos((2 * Math.PI * agoMs) / DAY);

const PAST_INCIDENTS: Record<number, Incident> = {
  [17 * HOUR]: "throttling",
  [9 * HOUR]: "outage",
  [4 * HOUR]: "lost_replies",
  [24 * MINUTE]: "throttling",
};
const INCIDENT_MS = 90 * SECOND;

const STORIES: Record<number, Beat["also"]> = {
  [40 * MINUTE]: (shop) => shop.notify(["full@example.com", "malformed@example.net", "outage@example.com"]),
  [12 * MINUTE]: (shop) => shop.signUp("invalid@mial.example"),
  [8 * MINUTE]: (shop) => shop.notify(["outage@example.net", "full@example.net", "invalid@example.net"]),
};

/** Coarse for the day and fine for the last hour, as the charts are. */
function* beats(random: () => number): Generator<Beat> {
  for (let agoMs = HISTORY_MS; agoMs > 0; ) {
    const stepMs = agoMs > HOUR ? 30 * MINUTE : MINUTE;
    const usual = agoMs > HOUR ? 22 * busyness(agoMs) : 2;
    const incident = PAST_INCIDENTS[agoMs];
    yield {
      agoMs,
      messages: Math.round(usual * (0.6 + 0.8 * random())) + (incident ? 6 : 0),
      incident,
      also: STORIES[agoMs],
    };
    agoMs -= stepMs;
  }
}

/** Takes the real engine through a day, on a clock that starts a day ago. No row is made up. */
export async function liveThroughHistory(runtime: Runtime, shop: SampleShop, incidents: Incidents): Promise<void> {
  const { ctx } = runtime;
  const end = ctx.clock.now() + HISTORY_MS;
  const within = (ms: number): number => Math.min(end, ctx.clock.now() + ms);
  for (const { agoMs, messages, incident, also } of beats(ctx.random)) {
    await ctx.clock.sleep(end - agoMs - ctx.clock.now());
    await shop.trade(messages);
    await also?.(shop);
    if (incident) {
      incidents.stage(incident);
      await settle(runtime, within(INCIDENT_MS));
      incidents.stage(null);
    }
    await settle(runtime, within(agoMs > HOUR ? 10 * MINUTE : 45 * SECOND));
    await shop.clickLinks();
    await poll(ctx, { until: within(10 * SECOND) });
    await sweep(ctx, { until: within(SECOND) });
  }
}
