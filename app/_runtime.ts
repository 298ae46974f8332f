import { SECOND } from "@/lib/base/clock";
import { currentRuntime } from "@/lib/runtime/current";
import type { Runtime } from "@/lib/runtime/runtime";

const SHORT_PASS_MS = 3 * SECOND;

/** The runtime for one request. Where no loop runs, mail that the request queues is sent just after its answer. */
export async function requestRuntime(): Promise<Runtime> {
  const runtime = currentRuntime();
  if (!runtime.ctx.settings.environment.cronDriven) return runtime;
  // No loop hears of another process's reload either. A database that is away fails the request itself.
  await runtime.unlessSilent(runtime.reloader.followIfDue()).catch(() => undefined);
  const { ctx } = runtime;
  // Not at the top: `serve` loads the hot routes before Next has set up what this module needs.
  const { after } = await import("next/server");
  const dispatch = (): Promise<unknown> =>
    runtime
      .track(runtime.dispatcher.pass({ until: ctx.clock.now() + SHORT_PASS_MS }))
      .catch((error: unknown) => ctx.log.error({ error, pass: "dispatch" }, "pass failed"))
      // The host may freeze the process before the exporter's timer fires.
      .then(ctx.tracer?.flush);
  return { ...runtime, ctx: { ...ctx, wake: () => after(dispatch) } };
}
