import { deliveries, IS_RETRYING } from "@/db/schema/messages";
import { FakeClock, iso, MINUTE, SECOND } from "@/lib/base/clock";
import { createLog } from "@/lib/base/log";
import { poll } from "@/lib/engine/reconcile/poll";
import { sweep } from "@/lib/engine/reconcile/sweep";
import { startFake } from "@/lib/providers/fake/server";
import { openRuntime } from "@/lib/runtime/runtime";
import { readEnvironment } from "@/lib/settings/environment";
import { resolveSettings } from "@/lib/settings/settings";
import { routes, serveRoutes } from "@/test/support/api";
import { API_KEY, SECRET } from "./product";
import { notice } from "./rig";

export const SAMPLE_SIZE = 1000;
export const SAMPLE_MS = 8 * MINUTE;
const SIGN_UPS = 200;
/** Without a canary, its page would read nothing. */
export const STREAMS = { shipment: { readable: true, canary: { percent: 10, retry: { attempts: 5 } } } };

/** How many in a thousand notices meet each of the fake's scenarios. The rest are delivered at once. */
const TROUBLE = {
  throttled: 30,
  flaky: 20,
  lost: 5,
  invalid: 20,
  full: 5,
  complaint: 2,
  silent: 20,
  malformed: 3,
  outage: 2,
};
const TROUBLED = Object.entries(TROUBLE).flatMap(([name, count]) => Array<string>(count).fill(name));

function noticeAt(number: number, later: string): object {
  const scenario = number % 5 === 0 ? TROUBLED[number / 5] : undefined;
  return {
    idempotencyKey: `sample-${number}`,
    accountId: `customer-${number}`,
    reference: `order-${number}`,
    // One in a hundred repeats the one before under another key, and one in a hundred waits for its `sendAt`.
    ...notice(number % 100 === 2 ? number - 1 : number),
    ...(number % 100 === 3 && { sendAt: later }),
    ...(scenario && { to: `${scenario}+${number}@example.com` }),
  };
}

const PUBLIC_URL = "http://127.0.0.1";

export const environmentFor = (databaseUrl: string): ReturnType<typeof readEnvironment> =>
  readEnvironment({
    DATABASE_URL: databaseUrl,
    SENDLEDGER_SECRET: SECRET,
    SENDLEDGER_API_KEY: API_KEY,
    SENDLEDGER_URL: PUBLIC_URL,
  });

/** Has the real engine write a thousand messages in mixed states, starting at `startAt` on a fake clock. */
export async function writeSample(databaseUrl: string, startAt: number): Promise<void> {
  const clock = new FakeClock(startAt);
  const fake = await startFake({ clock });
  const written = {
    from: "shop@example.com",
    providers: { main: fake.settings },
    reconciler: { requestsPerSecond: 1000 },
    streams: STREAMS,
  };
  const runtime = await openRuntime(resolveSettings(written, environmentFor(databaseUrl)), {
    clock,
    log: createLog("silent"),
  });
  const serve = serveRoutes(runtime, routes);
  const post = async (route: string, body: object): Promise<void> => {
    const init = { method: "POST", body: JSON.stringify(body), headers: { authorization: `Bearer ${API_KEY}` } };
    const answer = await serve(new Request(`${PUBLIC_URL}/api/v1${route}`, init));
    if (!answer.ok) throw new Error(`${route} answered ${await answer.text()}`);
  };

  const later = iso(startAt + 365 * 24 * 60 * MINUTE);
  const messages = Array.from({ length: SAMPLE_SIZE - SIGN_UPS }, (_, number) => noticeAt(number, later));
  await post("/messages/batch", { messages });
  await post("/messages/batch", { messages: messages.slice(0, 10) });
  for (let number = 0; number < SIGN_UPS; number++) {
    const name = number % 50 === 0 ? "invalid+new" : "new";
    await post("/verifications", { accountId: `new-${number}`, email: `${name}${number}@example.com` });
  }
  // Every 429 pauses the provider, so this takes many short turns.
  while (clock.now() < startAt + SAMPLE_MS || (await runtime.ctx.db.$count(deliveries, IS_RETRYING)) > 0) {
    const limits = { until: clock.now() + 5 * MINUTE };
    await runtime.dispatcher.pass(limits);
    await poll(runtime.ctx, limits);
    await sweep(runtime.ctx, limits);
    clock.advance(2 * SECOND);
  }
  const tokens = fake.mailbox.flatMap(({ text }) => /slv_[\w-]+/.exec(text ?? "") ?? []);
  for (const token of tokens.slice(0, SIGN_UPS * 0.8)) await post("/verifications/confirm", { token });
  await Promise.all([runtime.close(), fake.close()]);
}
