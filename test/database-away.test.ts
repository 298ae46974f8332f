import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { databaseForTest } from "./support/database";
import { worldForTest } from "./support/world";

/** A way to the database that can be cut, so that one test's outage does not reach the others. */
async function relayTo(databaseUrl) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port) };
  const sockets = new Set();
  const server = createServer((near) => {
    const far = connect(target);
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  const open = (port) => once(server.listen(port, "127.0.0.1"), "listening");
  await open(0);
  url.port = server.address().port;
  const cut = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(cut);
  return { url: url.href, cut, mend: () => open(Number(url.port)) };
}

test("while the database is away intake answers 503, and a reply in hand is written when it returns", async () => {
  const relay = await relayTo(await databaseForTest());
  const world = await worldForTest({ env: { DATABASE_URL: relay.url }, fakes: { main: { deduplicates: false } } });
  const { id } = await world.send("ann@example.com");
  world.fake.onAccept(relay.cut);
  await expect(world.dispatch()).rejects.toThrow();

  const notice = { stream: "shipment", to: "bob@example.com", subject: "Shipped", text: "On its way." };
  const refused = await world.post("/messages", notice, { "idempotency-key": "later" });
  expect(refused).toMatchObject({ status: 503, body: { code: "database_unavailable" } });
  expect(refused.headers.get("retry-after")).toBe("2");

  await relay.mend();
  await world.dispatch();
  expect(await world.message(id)).toMatchObject({ state: "accepted", attempts: [{ outcome: "accepted" }] });
  expect(world.fake.requests).toHaveLength(1);
});
