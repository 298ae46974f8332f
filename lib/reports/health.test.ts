import { expect, onTestFinished, test } from "vitest";
import { SECOND } from "@/lib/base/clock";
import { runEveryPass } from "@/lib/runtime/passes";
import { databaseBehindRelay } from "@/test/support/relay";
import { worldForTest } from "@/test/support/world";

const health = (world) => world.call("GET", "/api/health", undefined, { authorization: "" });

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
  const relay = await databaseBehindRelay();
  const world = await worldForTest({ env: { DATABASE_URL: relay.url } });
  // Runs before the world closes, which would otherwise wait on a frozen link.
  onTestFinished(relay.cut);
  expect((await health(world)).status).toBe(200);
  relay[fault]();
  expect(await health(world)).toMatchObject({ status: 503, body: { code: "database_unavailable" } });
});
