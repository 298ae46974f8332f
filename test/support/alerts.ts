import { SECOND } from "@/lib/base/clock";
import { alertPasses, runDispatchPass } from "@/lib/runtime/passes";
import { receiverForTest } from "./receiver";
import { worldForTest } from "./world";

/** A world whose alerts go to local receivers: one plain webhook, unless `channels` says otherwise. */
export async function watchedWorld({ channels = [{ type: "webhook" }], alerts = {}, settings = {}, ...options } = {}) {
  const receivers = await Promise.all(channels.map(receiverForTest));
  const located = channels.map((channel, index) => ({ ...channel, url: `${receivers[index].url}/private-path` }));
  const world = await worldForTest({ ...options, settings: { ...settings, alerts: { ...alerts, channels: located } } });

  /** Evaluates the rules once, and sends what is due. */
  async function watch({ ctx } = world) {
    for (const { run } of alertPasses(ctx.settings)) await run(ctx, world.limits());
  }

  return {
    ...world,
    receivers,
    watch,
    /** What the first channel has heard, as "rule state". */
    heard: () => receivers[0].bodies().map(({ rule, state }) => `${rule} ${state}`),
    alerts: async (query = "") => (await world.get(`/alerts?${query}`)).body.items,

    /** Lets time pass as on a server: the engine sends unless it is `stopped`, and the rules are asked every 15 s. */
    async live(ms, { stopped = false, each = async () => {} } = {}) {
      for (const end = world.clock.now() + ms; world.clock.now() < end; ) {
        const next = world.clock.now() + 15 * SECOND;
        await each();
        if (!stopped) await world.drain(15 * SECOND);
        world.clock.advance(next - world.clock.now());
        if (!stopped) await runDispatchPass(world.ctx, world.runtime.dispatcher);
        await watch();
      }
    },

    /** The rows that the page behind an alert's link lists. */
    async rowsBehind(url) {
      const { pathname, search } = new URL(url);
      const list = pathname === "/verifications" ? "/stuck-verifications" : pathname;
      return (await world.get(`${list}${search}&limit=500`)).body.items;
    },
  };
}
