import { expect, test } from "vitest";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { watchedWorld } from "@/test/support/alerts";
import { worldForTest } from "@/test/support/world";

async function mail(world, counts) {
  for (const [address, count] of Object.entries(counts))
    for (let index = 0; index < count; index++) await world.send(address.replace("@", `+${index}@`));
}

async function settle(world) {
  await world.drain();
  world.clock.advance(MINUTE);
  await world.reconcile();
}

test("each domain's counts stand against its usual, and each leads to exactly its rows", async () => {
  const world = await worldForTest({ fakes: { main: { type: "mailgun" } } });
  await mail(world, { "ann@Mail.example": 4 });
  await settle(world);
  world.clock.advance(2 * HOUR);
  await mail(world, {
    "full@mail.example": 3,
    "invalid@mail.example": 2,
    "complaint@mail.example": 1,
    "bo@bücher.example": 9,
  });
  world.fake.respond(({ to }) => (to.startsWith("slow") ? { kind: "accept", then: "nothing" } : undefined));
  await mail(world, { "slow@mail.example": 1 });
  await world.drain();
  world.fake.publish("slow+0@mail.example", { kind: "deferred" });
  await settle(world);

  const { since, items } = (await world.get("/domains?window=1h")).body;
  const counts = { delivered: 1, deferred: 1, bounced: 2, refused: 3, complaints: 1 };
  expect(items).toMatchObject([
    {
      domain: "mail.example",
      messages: 7,
      ...counts,
      usual: { messages: 4, delivered: 4 },
      cause: expect.stringContaining("Mailbox full"),
    },
    { domain: "xn--bcher-kva.example", messages: 9, delivered: 9, usual: null, cause: null },
  ]);
  for (const [fate, count] of Object.entries(counts))
    expect(
      (await world.get(`/messages?domain=@MAIL.example&fate=${fate}&since=${since}`)).body.items,
      fate,
    ).toHaveLength(count);
  const order = { action: "close", filter: { domain: "bücher.example" }, dryRun: true };
  expect((await world.post("/bulk-actions", order)).body.matched).toBe(9);

  for (let index = 0; index < 9; index++) await world.post("/erasures", { address: `bo+${index}@bücher.example` });
  expect((await world.get("/domains")).body.items).toMatchObject([{ domain: "mail.example" }]);
});

test("a relay's deferrals count while the mail waits", async () => {
  const world = await worldForTest({ fakes: { main: { type: "smtp" } } });
  world.fake.respond(() => ({ kind: "defer", waitSeconds: 300 }));
  await mail(world, { "ann@mail.example": 2 });
  await world.dispatch();
  expect((await world.get("/domains")).body.items).toMatchObject([
    { deferred: 2, cause: expect.stringMatching(/greylist/i) },
  ]);
  world.fake.respond(null);
  await world.drain();
  expect((await world.get("/domains")).body.items).toMatchObject([{ deferred: 0 }]);
});

test("what waits is counted, and deferred mail stays however long it has waited", async () => {
  const world = await watchedWorld({ fakes: { main: { type: "smtp" } } });
  world.fake.respond(() => ({ kind: "defer" }));
  await mail(world, { "ann@slow.example": 2 });
  await world.dispatch();
  await world.post("/streams/shipment/pause");
  world.clock.advance(5 * DAY);
  await mail(world, { "bo@mail.example": 3 });
  await world.send("later@mail.example", { sendAt: iso(world.clock.now() + HOUR) });

  const { since, items, stillDeferred } = (await world.get("/domains")).body;
  expect(items).toMatchObject([{ domain: "mail.example", messages: 4, waiting: 3, deferred: 0 }]);
  expect((await world.get(`/messages?domain=mail.example&due=true&since=${since}`)).body.items).toHaveLength(3);
  expect(stillDeferred).toMatchObject([{ domain: "slow.example", messages: 2 }]);
  expect(await world.rowsBehind(`http://ledger.test${stillDeferred[0].path}`)).toHaveLength(2);
});

test("a provider's own refusal is not the domain's, in review or after it has lapsed", async () => {
  const world = await worldForTest({ settings: { streams: { shipment: { closeReviewAfter: "10m" } } } });
  await mail(world, { "malformed@fine.example": 3, "full@mail.example": 1 });
  for (const state of ["needs_review", "closed"]) {
    await settle(world);
    expect(await world.states()).toEqual({ [state]: 4 });
    expect((await world.get("/domains")).body.items).toMatchObject([
      { domain: "fine.example", refused: 0, cause: null },
      { domain: "mail.example", refused: 1 },
    ]);
    world.clock.advance(10 * MINUTE);
  }
});

test.each([
  ["one domain's wave names it", { "full@mail.example": 12, "ann@other.example": 5 }, true],
  [
    "others are not said to fare better when none gets mail",
    { "full@mail.example": 12, "full@other.example": 1 },
    false,
  ],
])("%s, in the overview and the alert", async (_, counts, named) => {
  const world = await watchedWorld();
  await mail(world, counts);
  await settle(world);
  await world.watch();
  const [{ summary }] = world.receivers[0].bodies();
  expect(summary.endsWith("All of them are at mail.example, and other domains fare better."), summary).toBe(named);
  expect((await world.get("/troubles")).body.items[0]).toMatchObject({
    kind: "domain",
    subject: "mail.example",
    people: 12,
  });
});
