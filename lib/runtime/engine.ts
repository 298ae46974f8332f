import { setMaxListeners } from "node:events";
import { SECOND } from "@/lib/base/clock";
import type { Dispatcher } from "@/lib/engine/dispatch/dispatcher";
import { warnOfEndpoints } from "@/lib/engine/webhooks/endpoints";
import type { Context } from "@/lib/ledger/context";
import { alertPasses, recordPass, runPass, type ScheduledPass, scheduledPasses } from "./passes";

export interface Engine {
  stop(): Promise<void>;
}

const LONGEST_PASS_MS = 15 * SECOND;

async function loop(ctx: Context, pass: ScheduledPass, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const until = ctx.clock.now() + LONGEST_PASS_MS;
    await runPass(ctx, pass, { until, signal }).catch((error: unknown) =>
      ctx.log.error({ error, pass: pass.name }, "pass failed"),
    );
    // A pass that ran out of time has more to do.
    if (ctx.clock.now() < until) await ctx.clock.sleep(pass.every, signal);
  }
}

/** Every resting loop listens to its signal, and past ten listeners Node would print a warning of a leak. */
function sharedStop(): AbortController {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  return stopping;
}

export function startEngine(ctx: Context, dispatcher: Dispatcher): Engine {
  warnOfEndpoints(ctx);
  const stopping = sharedStop();
  const running = Promise.all([
    dispatcher.run(stopping.signal, () => recordPass(ctx, "dispatch")),
    ...scheduledPasses(ctx.settings).map((pass) => loop(ctx, pass, stopping.signal)),
  ]);
  return {
    stop: async () => {
      stopping.abort();
      await running;
    },
  };
}

/** The alert loops alone, for a process with no engine: something must be left to say that every worker has died. */
export function startAlerts(ctx: Context): Engine {
  warnOfEndpoints(ctx);
  const stopping = sharedStop();
  const running = Promise.all(alertPasses(ctx.settings).map((pass) => loop(ctx, pass, stopping.signal)));
  return {
    stop: async () => {
      stopping.abort();
      await running;
    },
  };
}
