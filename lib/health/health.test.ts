import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { SECOND } from "@/lib/base/clock";
import { runEveryPass } from "@/lib/runtime/passes";
import { databaseForTest } from "@/test/support/database";
import { worldForTest } from "@/test/support/world";

const health = (world) => world.call("GET", "/api/health", undefined, { authorization: "" });

/** A world whose way to its database can be frozen or cut. */
async function worldBehindRelay() {
  const url = new URL(await databaseForTest());
  const target = { host: url.hostname, port: Number(url.port) };
  const sockets = [];
  const relay = createServer((near) => {
    const far = connect(target);
    for (const socket of [near, far]) sockets.push(socket.on("error", () => undefined));
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  url.host = `127.0.0.1:${relay.address().port}`;
  const world = await worldForTest({ env: { DATABASE_URL: url.href } });
  const cut = () => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(cut);
  return { world, cut, freeze: () => sockets.map((socket) => socket.unpipe()) };
}

test("it needs no key, and gives the age of each loop's last pass", async () => {
  const world = await worldForTest();
  await runEveryPass(world.ctx);
  world.clock.advance(42 * SECOND);
  expect(await health(world)).toMatchObject({
    status: 200,
    body: { status: "ok", secondsSinceLastPass: { dispatch: null, poll: 42, retention: 42 } },
  });
});

test.each(["cut", "freeze"])("it answers 503 when the way to the database fails: %s", async (fault) => {
  const relayed = await worldBehindRelay();
  expect((await health(relayed.world)).status).toBe(200);
  relayed[fault]();
  expect(await health(relayed.world)).toMatchObject({ status: 503, body: { code: "database_unavailable" } });
});
