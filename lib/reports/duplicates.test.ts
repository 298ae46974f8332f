import { expect, test } from "vitest";
import { HOUR, MINUTE } from "@/lib/base/clock";
import { chartTotals, readAll } from "@/test/support/lists";
import { worldForTest } from "@/test/support/world";

const NOTICE = { stream: "shipment", to: "ann@example.com", subject: "Shipped", text: "On its way." };
const post = (world, key, changes = {}) =>
  world.post("/messages", { ...NOTICE, ...changes }, { "idempotency-key": key });
const listed = (world, kind, window = "1h") => readAll(world, "/duplicates", { kind, window });

/** The signal, once it is known to equal its lists and its chart. */
async function counted(world, window = "1h") {
  const { duplicateKeys } = (await world.get(`/signals?window=${window}`)).body;
  const charted = await chartTotals(world, "duplicates", window);
  for (const [kind, count] of Object.entries(duplicateKeys))
    expect([(await listed(world, kind, window)).length, charted[kind] ?? 0], kind).toEqual([count, count]);
  return duplicateKeys;
}

test("replays and conflicts count requests, and a conflict names the fields that differ", async () => {
  const world = await worldForTest();
  await post(world, "order-1");
  await post(world, "order-1");
  world.clock.advance(2 * HOUR);
  for (let times = 0; times < 3; times++) await post(world, "order-1");
  await post(world, "order-1", { text: "Delayed." });
  await post(world, "order-1", { to: "bob@example.com", reference: "r-1" });

  expect(await counted(world)).toEqual({ replays: 3, conflicts: 2, suspected: 0, possible: 0 });
  expect(await counted(world, "24h")).toMatchObject({ replays: 4 });
  const conflicts = await listed(world, "conflicts");
  expect(conflicts.map(({ fields }) => fields.toSorted())).toEqual([["reference", "to"], ["text"]]);
  expect(JSON.stringify(conflicts)).not.toMatch(/bob@|Delayed/);
});

test("the same recipient and content under other keys is suspected, and points to the first", async () => {
  const world = await worldForTest();
  for (const attempt of [1, 2, 3]) await post(world, `order-1:try-${attempt}`);
  await post(world, "order-1:try-4", { to: "ANN@example.com" });
  await post(world, "another-person", { to: "bob@example.com" });
  await post(world, "another-text", { text: "Delivered." });

  expect(await counted(world)).toEqual({ replays: 0, conflicts: 0, suspected: 3, possible: 0 });
  const pairs = (await listed(world, "suspected")).map((row) => [
    row.message.idempotencyKey,
    row.original.idempotencyKey,
  ]);
  expect(pairs).toEqual([4, 3, 2].map((attempt) => [`order-1:try-${attempt}`, "order-1:try-1"]));
});

test("a new link for one person is not suspected", async () => {
  const world = await worldForTest();
  const { id } = await world.verify("ann@example.com");
  world.clock.advance(2 * MINUTE);
  expect((await world.post(`/verifications/${id}/resend`)).status).toBe(202);
  expect(await counted(world)).toMatchObject({ suspected: 0 });
});

test("a message that a person sent a second time is a possible duplicate", async () => {
  const world = await worldForTest();
  const [{ id }] = await world.sendMany(2);
  await world.drain();
  await world.post(`/messages/${id}/retry`, { acceptDuplicateRisk: true });
  await world.drain();

  expect(world.fake.mailbox).toHaveLength(3);
  expect(await counted(world)).toEqual({ replays: 0, conflicts: 0, suspected: 0, possible: 1 });
  expect(await listed(world, "possible")).toMatchObject([{ message: { id } }]);
});
