import { median, now, rateOf, repeat, report, until } from "../rig/measure";
import { expectStatus, type Server, startServer } from "../rig/product";
import { createDatabase, notice, type Rig, settingsFor } from "../rig/rig";

const TIMED = 40;
const USES = 40_000;

const named = (count: number, prefix: string, value: object): object =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${prefix}${index}`, value]));

/** The median time from a request until its mail is at the provider, one request at a time. */
async function medianWait({ provider }: Rig, ask: (name: string) => Promise<unknown>): Promise<number> {
  await provider.begin({ latencyMs: 0 });
  const waits = await repeat(TIMED, async (number) => {
    const [name, askedAt] = [`n${number}`, now()];
    await ask(name);
    await until("the timed mail", async () => name in (await provider.tally()).arrivals, { everyMs: 20 });
    return ((await provider.tally()).arrivals[name] ?? Number.NaN) - askedAt;
  });
  return median(waits);
}

async function served<T>(rig: Rig, settings: object, measure: (server: Server) => Promise<T>): Promise<T> {
  const ledger = await createDatabase(rig);
  const server = await startServer(ledger.url, settings, { worker: true });
  const result = await measure(server);
  await server.stop();
  await ledger.drop();
  return result;
}

function compare(work: string, ms: number, plain: number): void {
  report(
    work,
    `${ms.toFixed(1)} ms against ${plain.toFixed(1)} ms: ${(ms / plain).toFixed(2)}x`,
    "3x",
    ms <= 3 * plain,
  );
}

/** Neither many apps nor a much-used collapse key may slow a mail. */
export async function crowd(rig: Rig): Promise<void> {
  const signUps = ({ call }: Server): Promise<number> =>
    medianWait(rig, (name) =>
      expectStatus(202, call("POST", "/verifications", { accountId: name, email: `${name}@timed.example` })),
    );
  const plain = settingsFor(rig) as { providers: { main: object } };
  const providers = { ...plain.providers, ...named(4, "provider", plain.providers.main) };
  const streams = named(50, "stream", { providers: Object.keys(providers) });
  const crowded = await served(rig, { ...plain, providers, streams, apps: named(200, "app", {}) }, signUps);
  compare("a sign-up with 200 apps, 50 streams and 5 providers", crowded, await served(rig, plain, signUps));

  await served(rig, plain, async ({ call }) => {
    const status = (collapseKey: string) => ({ ...notice(0), collapseKey });
    await rateOf(USES / 1000, 1, (batch) => {
      const messages = Array.from({ length: 1000 }, (_, n) => ({ idempotencyKey: `${batch}-${n}`, ...status("used") }));
      return expectStatus(200, call("POST", "/messages/batch", { messages }));
    });
    const post = (key: string): Promise<number[]> =>
      repeat(TIMED, async (number) => {
        const start = now();
        await expectStatus(202, call("POST", "/messages", status(key), `${key}-${number}`));
        return now() - start;
      });
    compare(
      "a collapse key used 40,000 times, against a new one",
      median(await post("used")),
      median(await post("new")),
    );
  });
}
