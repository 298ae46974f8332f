import { randomBytes } from "node:crypto";
import { openEmbedded } from "@/db/embedded";
import { SECOND } from "@/lib/base/clock";
import { openRuntime, type Runtime } from "@/lib/runtime/runtime";
import { readEnvironment, type Variables } from "@/lib/settings/environment";
import { resolveSettings, type Settings } from "@/lib/settings/settings";
import { CatchUpClock } from "./clock";
import { HISTORY_MS, liveThroughHistory } from "./history";
import type { DemoRuntime } from "./incidents";
import { type Incidents, stageIncidents } from "./incidents";
import { SampleShop } from "./traffic";

const SETTINGS = {
  from: "Example Shop <no-reply@example.com>",
  providers: { primary: { type: "sandbox" }, candidate: { type: "sandbox" } },
  streams: {
    shipment: {
      readable: true,
      retry: { cap: "16s" },
      canary: { templates: ["delivery-window"], percent: 50, provider: "candidate" },
    },
    survey: { suppression: "observe", retry: { cap: "16s" } },
  },
  reconciler: { every: "3s", requestsPerSecond: 200 },
};

/** Only these are read, so that a `.env` meant for production can never point the demo at real data or a real provider. */
const HONOURED = ["PORT", "SENDLEDGER_HOST", "SENDLEDGER_URL", "SENDLEDGER_LOG_LEVEL"];

function demoSettings(variables: Variables): Settings {
  const environment = readEnvironment({
    SENDLEDGER_LOG_LEVEL: "warn",
    SENDLEDGER_SECRET: randomBytes(32).toString("base64url"),
    SENDLEDGER_ADMIN_EMAIL: "demo@example.com",
    SENDLEDGER_ADMIN_PASSWORD: randomBytes(9).toString("base64url"),
    ...Object.fromEntries(Object.entries(variables).filter(([name]) => HONOURED.includes(name))),
  });
  return resolveSettings(SETTINGS, environment);
}

const CALM_GAP_MS = 8 * SECOND;

async function keepTrading(
  { ctx }: Runtime,
  shop: SampleShop,
  incidents: Incidents,
  signal: AbortSignal,
): Promise<void> {
  for (let before = incidents.current(); !signal.aborted; await ctx.clock.sleep(SECOND, signal)) {
    const now = incidents.current();
    const trading =
      now && now !== before ? shop.rush(now) : shop.trade(Number(ctx.random() < (now ? 1 : SECOND / CALM_GAP_MS)));
    before = now;
    await trading
      .then(() => shop.clickLinks())
      .catch((error: unknown) => ctx.log.warn({ error }, "demo traffic failed"));
  }
}

/** A runtime on an in-memory ledger that already holds a day of history. Its traffic starts and stops with its engine. */
export async function openDemo(variables: Variables, onProgress: (share: number) => void): Promise<DemoRuntime> {
  const clock = new CatchUpClock(HISTORY_MS);
  const runtime = await openRuntime(demoSettings(variables), { clock, database: await openEmbedded() });
  const { ctx, sandbox } = runtime;
  if (!sandbox) throw new Error("The demo's settings name no sandbox.");
  const shop = new SampleShop(ctx, sandbox);
  const incidents = stageIncidents(sandbox, clock, ctx.random);
  // The feed tells all that the sandbox knows. Asking about each message as well would double the wait at the start.
  for (const provider of ctx.providers.values()) provider.eventsOf = undefined;
  await liveThroughHistory({ runtime, clock, shop, incidents, onProgress });

  const stopping = new AbortController();
  let trading: Promise<void> | undefined;
  const stopThen = (next: () => Promise<void>) => async (): Promise<void> => {
    stopping.abort();
    await trading;
    await next();
  };
  return {
    ...runtime,
    incidents,
    startEngine: () => {
      runtime.startEngine();
      trading ??= keepTrading(runtime, shop, incidents, stopping.signal);
    },
    stopEngine: stopThen(runtime.stopEngine),
    close: stopThen(runtime.close),
  };
}
