import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { startFake } from "@/lib/providers/fake/server";
import { databaseForTest, testSecret } from "../support/database";
import { EVENTUALLY, launch, launchServer } from "../support/processes";

const NOTICE = { stream: "shipment", subject: "Shipped", text: "On its way." };

async function cluster(fakeOptions, { empty = false } = {}) {
  const fake = await startFake(fakeOptions);
  const url = await databaseForTest({ empty });
  const sql = postgres(url, { max: 1 });
  onTestFinished(() => Promise.all([fake.close(), sql.end()]));
  const env = { DATABASE_URL: url, SENDLEDGER_SECRET: testSecret(), SENDLEDGER_PUBLIC_URL: "http://127.0.0.1" };
  const options = { env, settings: { from: "shop@example.com", providers: { main: fake.settings } } };
  return {
    fake,
    sql,
    web: (extra = {}) =>
      launchServer(["serve", "--no-worker"], { ...options, env: { ...env, SENDLEDGER_PUBLIC_URL: "", ...extra } }),
    async worker() {
      const worker = launch(["worker"], options);
      await worker.printed(/worker started/);
      return worker;
    },
  };
}

const post = async (web) =>
  (await web.call("POST", "/messages", { ...NOTICE, to: "silent@example.com" }, { "idempotency-key": "one" })).body;
const stateOf = async (web, { id }) => (await web.call("GET", `/messages/${id}`)).body.state;

test("five processes migrate at once, and four workers make 1,000 requests for 1,000 messages", async () => {
  const { fake, sql, web, worker } = await cluster({ deduplicates: false, latencyMs: 100 }, { empty: true });
  const [server, ...workers] = await Promise.all([web(), worker(), worker(), worker(), worker()]);
  const messages = Array.from({ length: 1000 }, (_, n) => ({
    ...NOTICE,
    idempotencyKey: `k${n}`,
    to: `p${n}@example.com`,
  }));
  await server.call("POST", "/messages/batch", { messages });
  await expect
    .poll(async () => (await sql`select from deliveries where evidence is not null`).length, EVENTUALLY)
    .toBe(1000);

  const ended = await Promise.all(workers.map(({ stop }) => stop()));
  expect(fake.requests).toHaveLength(1000);
  expect(new Set(fake.requests.map(({ to }) => to)).size).toBe(1000);
  expect(ended.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  const attempts = ended.map(({ output }) => output.split('"msg":"attempt"').length - 1);
  expect(attempts.reduce((sum, count) => sum + count)).toBe(1000);
  expect(attempts.filter((count) => count > 0).length).toBeGreaterThan(1);
});

test.each([
  [false, "unconfirmed", 1],
  [true, "accepted", 2],
])(
  "kill -9 between acceptance and our write (deduplicates: %s) ends %s, with one mail",
  async (deduplicates, state, requests) => {
    const { fake, sql, web, worker } = await cluster({ deduplicates });
    const [server, doomed] = await Promise.all([web(), worker()]);
    fake.onAccept(() => doomed.stop("SIGKILL"));
    const message = await post(server);
    await doomed.closed;
    fake.onAccept(null);
    expect(await stateOf(server, message)).toBe("sending");

    // The lease's 40 seconds pass.
    await sql`update deliveries set due_at = due_at - interval '40 seconds'`;
    const survivor = await worker();
    await expect.poll(() => stateOf(server, message), EVENTUALLY).toBe(state);
    await survivor.stop();
    expect(fake.requests).toHaveLength(requests);
    expect(fake.mailbox).toHaveLength(1);
  },
);

test("SIGTERM finishes and records the request in flight, then exits 0", async () => {
  const { fake, web, worker } = await cluster({ deduplicates: false });
  const [server, leaving] = await Promise.all([web(), worker()]);
  fake.onAccept(async () => {
    void leaving.stop();
    await leaving.printed(/stopping/);
  });
  const message = await post(server);
  expect((await leaving.closed).code).toBe(0);
  expect(await stateOf(server, message)).toBe("accepted");
  expect((await server.stop()).code).toBe(0);
});

test("with no worker, the cron routes send and reconcile, for their secret alone", async () => {
  const { web } = await cluster({});
  const server = await web({ CRON_SECRET: "tick" });
  const message = (
    await server.call("POST", "/messages", { ...NOTICE, to: "ann@example.com" }, { "idempotency-key": "one" })
  ).body;
  const cron = (name) => server.call("GET", `/api/cron/${name}`, undefined, { authorization: "Bearer tick" });
  expect((await server.call("POST", "/api/cron/dispatch")).status).toBe(401);
  expect((await cron("dispatch")).body.attempts).toBe(1);
  expect((await cron("reconcile")).body.poll.events).toBeGreaterThan(0);
  expect(await stateOf(server, message)).toBe("delivered");
});
