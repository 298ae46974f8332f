import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "@/lib/base/clock";
import { readAll } from "@/test/support/lists";
import { worldForTest } from "@/test/support/world";

const TRIED = { template: "shipment-status", data: { trackingNumber: "SL-1", status: "in_transit" } };
const canary = { templates: [TRIED.template], percent: 100, provider: "candidate" };

async function worldWithTraffic(suppression) {
  const world = await worldForTest({
    fakes: { main: {}, candidate: {} },
    settings: { streams: { shipment: { canary, suppression } } },
  });
  for (const name of ["fine", "throttled", "invalid"]) await world.send(`${name}+canary@example.com`, TRIED);
  for (const name of ["fine", "flaky", "full", "malformed"]) await world.send(`${name}@example.com`);
  await world.verify("throttled+other-stream@example.com");
  await world.drain();
  await world.reconcile();
  return world;
}

test("a canary stands beside the rest of its own stream", async () => {
  const world = await worldWithTraffic("enforce");
  const { items } = (await world.get("/canaries")).body;
  expect(items).toMatchObject([
    {
      stream: "shipment",
      provider: "candidate",
      canary: {
        messages: 3,
        attempts: 5,
        throttled: 2,
        delays: 2,
        delayMs: 4000,
        terminal: 1,
        suppressions: 1,
        observed: 0,
      },
      rest: { messages: 4, attempts: 6, throttled: 0, delays: 2, terminal: 2, suppressions: 0, observed: 0 },
    },
  ]);
  expect(world.fakes.candidate.requests).toHaveLength(5);
  expect(await readAll(world, "/messages", { stream: "shipment", canary: "true" })).toHaveLength(3);

  world.clock.advance(2 * HOUR);
  expect((await world.get("/canaries")).body.items).toMatchObject([{ canary: { messages: 0 }, rest: { messages: 0 } }]);
});

test("a canary is compared with its own templates, from when it began", async () => {
  const world = await worldForTest({
    fakes: { main: {}, candidate: {} },
    settings: { streams: { shipment: { canary: { ...canary, percent: 50 } } } },
  });
  await world.sendMany(5, "earlier");
  world.clock.advance(MINUTE);
  for (let n = 0; n < 20; n++) {
    await world.send(`tried${n}@example.com`, TRIED);
    await world.send(`other${n}@example.com`);
    world.clock.advance(1);
  }
  await world.drain();
  await world.reconcile();
  const [view] = (await world.get("/canaries")).body.items;
  const alike = await readAll(world, "/messages", { template: TRIED.template, since: view.since });
  expect(view.canary.messages + view.rest.messages).toBe(alike.length);
  expect(Date.parse(view.since)).toBeGreaterThan(world.clock.now() - MINUTE);
  for (const arm of [view.canary, view.rest]) expect([arm.delivered, arm.messages > 0]).toEqual([arm.messages, true]);
});

test("each arm's time to deliver runs from acceptance to the provider's event, for delivered mail alone", async () => {
  const world = await worldForTest({
    fakes: { main: {}, candidate: {} },
    settings: { streams: { shipment: { canary } } },
  });
  const { main, candidate } = world.fakes;
  for (const fake of [main, candidate]) fake.respond(() => ({ kind: "accept", then: "nothing" }));
  for (const name of ["ann", "bo", "lost"]) await world.send(`${name}@example.com`, TRIED);
  await world.send("cy@example.com");
  world.clock.advance(MINUTE);
  await world.dispatch();
  for (const [fake, name] of [
    [main, "cy"],
    [candidate, "ann"],
    [candidate, "bo"],
  ]) {
    world.clock.advance(10 * SECOND);
    fake.publish(`${name}@example.com`, { kind: "delivered" });
  }
  world.clock.advance(5 * MINUTE);
  await world.reconcile();
  expect((await world.get("/canaries")).body.items).toMatchObject([
    { canary: { messages: 3, delivered: 2, deliveryMs: 50 * SECOND }, rest: { delivered: 1, deliveryMs: 10 * SECOND } },
  ]);
});

test("a stream that observes lists what it would have suppressed, and suppresses nobody", async () => {
  const world = await worldWithTraffic("observe");
  expect((await world.get("/canaries")).body.items[0].canary).toMatchObject({ suppressions: 0, observed: 1 });
  expect(await readAll(world, "/observed-suppressions")).toMatchObject([
    { addressMasked: "i***@example.com", reason: "invalid_recipient", stream: "shipment" },
  ]);
  expect((await world.get("/suppressions")).body.items).toEqual([]);
});
