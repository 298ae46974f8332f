import { expect, test } from "vitest";
import { databaseBehindRelay } from "./support/relay";
import { worldForTest } from "./support/world";

const notice = { stream: "shipment", to: "bob@example.com", subject: "Shipped", text: "On its way." };

test("while the database is away intake answers 503, and a reply in hand is written when it returns", async () => {
  const relay = await databaseBehindRelay();
  const world = await worldForTest({ env: { DATABASE_URL: relay.url }, fakes: { main: { deduplicates: false } } });
  const { id } = await world.send("ann@example.com");
  world.fake.onAccept(relay.cut);
  await expect(world.dispatch()).rejects.toThrow();

  const refused = await world.post("/messages", notice, { "idempotency-key": "later" });
  expect(refused).toMatchObject({ status: 503, body: { code: "database_unavailable" } });
  expect(refused.headers.get("retry-after")).toBe("2");

  await relay.mend();
  // Until its backoff ends, the driver may repeat its last error without trying to connect.
  await expect.poll(async () => (await world.call("GET", "/api/health")).status, { timeout: 30_000 }).toBe(200);
  await world.dispatch();
  expect(await world.message(id)).toMatchObject({ state: "accepted", attempts: [{ outcome: "accepted" }] });
  expect(world.fake.requests).toHaveLength(1);
});

test("a database that goes silent also gives a 503, and the repeated request makes one mail", async () => {
  const relay = await databaseBehindRelay();
  const world = await worldForTest({ env: { DATABASE_URL: relay.url }, fakes: { main: { deduplicates: false } } });
  const post = () => world.post("/messages", notice, { "idempotency-key": "once" });
  relay.freeze();
  const refused = await post();
  expect(refused).toMatchObject({ status: 503, body: { code: "database_unavailable" } });
  expect(refused.headers.get("retry-after")).toBe("2");

  relay.thaw();
  expect((await post()).status).toBe(202);
  await world.dispatch();
  expect(world.fake.requests).toHaveLength(1);
});
