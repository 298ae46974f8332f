import { expect, test } from "vitest";
import { worldForTest } from "@/test/support/world";

const TEMPLATED = { template: "shipment-status", data: { trackingNumber: "1", status: "sent" } };

const worldWith = (shipment) =>
  worldForTest({ fakes: { main: {}, relay: { type: "smtp" } }, settings: { streams: { shipment } } });

test("a key's place in the share is the same in any ledger, and stays as the share grows", async () => {
  const shareAt = async (percent) => {
    const sent = await (await worldWith({ canary: { percent, provider: "relay" } })).sendMany(200);
    return sent.filter(({ canary }) => canary).map(({ idempotencyKey }) => idempotencyKey);
  };
  const [small, again, large] = [await shareAt(10), await shareAt(10), await shareAt(50)];
  expect(again).toEqual(small);
  expect(large).toEqual(expect.arrayContaining(small));
  expect([Math.round(small.length / 20), Math.round(large.length / 20)]).toEqual([1, 5]);
});

test("a canary is set beside the rest, and observing shows what would have been suppressed", async () => {
  const world = await worldWith({
    suppression: "observe",
    canary: { templates: ["shipment-status"], provider: "relay", retry: { attempts: 2 } },
  });
  for (const name of ["throttled", "invalid", "ann"]) {
    await world.send(`${name}+canary@example.com`, TEMPLATED);
    await world.send(`${name}@example.com`);
    await world.drain();
  }
  await world.reconcile();
  expect((await world.get("/canaries")).body.items).toMatchObject([
    {
      canary: { messages: 3, attempts: 4, throttled: 2, delays: 1, terminal: 2, suppressions: 0, observed: 1 },
      rest: { messages: 3, attempts: 5, throttled: 2, delays: 2, terminal: 1, suppressions: 0, observed: 1 },
    },
  ]);
  expect((await world.get("/observed-suppressions")).body.items).toHaveLength(2);
  expect((await world.send("invalid+canary@example.com")).state).toBe("pending_delivery");
});
