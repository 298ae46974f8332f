import { expect, test } from "vitest";
import { MINUTE, SECOND } from "@/lib/base/clock";
import { watchedWorld } from "@/test/support/alerts";

const alerts = { engineStalledFor: "2m" };
const fakes = { main: {}, relay: {} };

/** Lets time pass with only these processes running. */
async function run(world, ms, ...processes) {
  for (const until = world.clock.now() + ms; world.clock.now() < until; world.clock.advance(20 * SECOND))
    for (const { dispatcher } of processes) await dispatcher.pass(world.limits());
}

test("mail of a stream that left the settings goes to review once no process serves it, and returns with the stream", async () => {
  const world = await watchedWorld({ fakes, alerts, settings: { streams: { billing: {} } } });
  const renamed = await world.openProcess({ alerts, streams: { invoices: {} } });
  await world.sendMany(3, "billed", { stream: "billing" });
  await world.post("/streams/billing/pause");
  await run(world, 5 * MINUTE, renamed, world.runtime);
  expect(await world.states()).toEqual({ pending_delivery: 3 });

  await world.post("/streams/billing/resume");
  await world.send("shipped@example.com");
  await run(world, 80 * SECOND, renamed);
  expect(await world.states()).toEqual({ pending_delivery: 3, accepted: 1 });
  await run(world, MINUTE, renamed);
  await world.watch();
  const { path, summary } = (await world.alerts()).find(({ rule }) => rule === "unroutable");
  expect(summary).toMatch(/^Mail for 3 people on the stream billing has had no route/);
  expect(await world.rowsBehind(`http://ledger.test${path}`)).toHaveLength(3);

  await world.dispatch();
  expect(await world.states()).toEqual({ accepted: 4 });
});

test("when a provider leaves, mail in doubt there keeps its doubt in review, and mail that only failed over to it goes on", async () => {
  const settings = { streams: { shipment: { providers: ["main", "relay"] }, billing: { providers: ["relay"] } } };
  const world = await watchedWorld({ fakes, alerts, settings });
  const { main, relay } = world.fakes;
  relay.script("doubted@example.com", [{ kind: "lose_reply", sent: true }]);
  main.script("moved@example.com", [{ kind: "unavailable" }, { kind: "unavailable" }]);
  const moved = await world.send("moved@example.com");
  await world.dispatch();
  world.clock.advance(3 * SECOND);
  const doubted = await world.send("doubted@example.com", { stream: "billing" });
  await world.dispatch();

  await run(
    world,
    3 * MINUTE,
    await world.openProcess({ alerts, providers: { relay: null }, streams: { billing: {} } }),
  );
  expect(await world.message(moved.id)).toMatchObject({ state: "accepted", provider: "main" });
  expect(await world.message(doubted.id)).toMatchObject({ reason: "unroutable", inDoubt: true });

  await world.dispatch();
  expect(await world.message(doubted.id)).toMatchObject({ state: "accepted", provider: "relay" });
  expect([main.mailbox.length, relay.mailbox.length]).toEqual([1, 1]);
});
