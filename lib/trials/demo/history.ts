import { eq, min } from "drizzle-orm";
import { deliveries } from "@/db/schema/messages";
import { DAY, HOUR, MINUTE, SECOND } from "@/lib/base/clock";
import { poll } from "@/lib/engine/reconcile/poll";
import { sweep } from "@/lib/engine/reconcile/sweep";
import type { Runtime } from "@/lib/runtime/runtime";
import type { CatchUpClock } from "./clock";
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

interface TrafficSample {
  /** Before the end of the history. */
  agoMs: number;
  messages: number;
  incident?: Incident;
  /** Recipients whom the demo's guide names. */
  also?(shop: SampleShop): Promise<void>;
}

const busyness = (agoMs: number): number => 1 + 0.55 * Math.cos((2 * Math.PI * agoMs) / DAY);

const PAST_INCIDENTS: Record<number, Incident> = {
  [15 * HOUR]: "outage",
  [9 * HOUR]: "lost_replies",
  [3 * HOUR]: "throttling",
  [24 * MINUTE]: "throttling",
};
const INCIDENT_MS = 40 * SECOND;

const STORIES: Record<number, TrafficSample["also"]> = {
  [47 * MINUTE]: (shop) => shop.fumbleKeys(),
  [40 * MINUTE]: (shop) => shop.notify(["full@example.com", "malformed@example.net", "outage@example.com"]),
  [33 * MINUTE]: (shop) => shop.fumbleKeys(),
  [12 * MINUTE]: (shop) => shop.signUp("invalid@mial.example"),
  [8 * MINUTE]: (shop) => shop.notify(["outage@example.net", "full@example.net", "invalid@example.net"]),
  [5 * MINUTE]: (shop) => shop.fumbleKeys(),
};

/** Coarse for the day and fine for the last hour, as the charts are. */
function* beats(random: () => number): Generator<TrafficSample> {
  for (let agoMs = HISTORY_MS; agoMs > 0; agoMs -= agoMs > HOUR ? 30 * MINUTE : MINUTE) {
    const usual = agoMs > HOUR ? 18 * busyness(agoMs) : 1.5;
    const incident = PAST_INCIDENTS[agoMs];
    const messages = Math.round(usual * (0.6 + 0.8 * random())) + (incident ? 6 : 0);
    yield { agoMs, messages, incident, also: STORIES[agoMs] };
  }
}

interface Stage {
  runtime: Runtime;
  clock: CatchUpClock;
  shop: SampleShop;
  incidents: Incidents;
  /** Told the share of the beats that is over. */
  onProgress(share: number): void;
}

/** Takes the real engine through a day, on a clock that starts a day ago and ends in the present. No row is made up. */
export async function liveThroughHistory({ runtime, clock, shop, incidents, onProgress }: Stage): Promise<void> {
  const { ctx } = runtime;
  const within = (ms: number): number => clock.now() + ms;
  const all = [...beats(ctx.random)];
  for (const [index, { agoMs, messages, incident, also }] of all.entries()) {
    clock.skipTo(agoMs);
    await shop.trade(messages);
    await also?.(shop);
    if (incident) {
      incidents.stage(incident);
      await settle(runtime, within(INCIDENT_MS));
      incidents.stage(null);
    }
    await settle(runtime, within(agoMs > HOUR ? 10 * MINUTE : 40 * SECOND));
    await poll(ctx, { until: within(10 * SECOND) });
    await sweep(ctx, { until: within(SECOND) });
    await shop.clickLinks();
    onProgress((index + 1) / all.length);
  }
  clock.skipTo(0);
}
