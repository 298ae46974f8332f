import { expect, test } from "vitest";
import { HOUR, MINUTE } from "@/lib/base/clock";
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
