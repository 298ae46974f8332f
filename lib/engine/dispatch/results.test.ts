import { expect, test } from "vitest";
import { HOUR, MINUTE } from "@/lib/base/clock";
import { failWrites } from "@/test/support/failing-writes";
import { worldForTest } from "@/test/support/world";

const forgetful = { fakes: { main: { type: "smtp" } } };

test.each(["53100", "25006", "P0001"])(
  "while replies fail to be written with %s nothing more is claimed, and afterwards nothing goes twice",
  async (code) => {
    const world = await worldForTest(forgetful);
    const other = await world.openProcess();
    for (let number = 0; number < 5; number++) await world.verify(`person${number}@example.com`);
    const mend = await failWrites(world, { code, when: "new.outcome = 'accepted'" });
    await world.dispatch();
    await world.send("later@example.com", { sendAt: new Date(world.clock.now() + 1000).toISOString() });
    for (let minute = 0; minute < 3; minute++) {
      world.clock.advance(MINUTE);
      await expect(world.dispatch()).rejects.toThrow();
      await world.reconcile();
    }
    expect(await world.states()).toEqual({ sending: 5, pending_delivery: 1 });

    await mend();
    await other.dispatcher.pass(world.limits());
    await world.drain();
    expect(await world.states()).toEqual({ accepted: 6 });
    expect(world.fake.requests).toHaveLength(6);
  },
);

test("one reply that cannot be written blocks no other, and is written when it can be", async () => {
  const world = await worldForTest({ ...forgetful, settings: { providers: { main: { concurrency: 1 } } } });
  const { id } = await world.send("cursed@example.com");
  const mend = await failWrites(world, { when: `new.message_id = '${id}'` });
  await world.dispatch();
  await world.sendMany(5);
  world.clock.advance(HOUR);
  await world.dispatch();
  expect(await world.states()).toEqual({ sending: 1, accepted: 5 });
  await mend();
  await world.dispatch();
  expect(await world.states()).toEqual({ accepted: 6 });
  expect(world.fake.requests).toHaveLength(6);
});

test("a reply that can never be written ends in front of a person", async () => {
  const world = await worldForTest(forgetful);
  const { id } = await world.send("cursed@example.com");
  await failWrites(world, { when: `new.message_id = '${id}' and new.outcome = 'accepted'` });
  await world.dispatch();
  await world.send("next@example.com");
  for (let turn = 0; turn < 3; turn++) {
    await world.dispatch();
    world.clock.advance(HOUR);
    await world.reconcile();
  }
  expect(await world.message(id)).toMatchObject({ state: "needs_review", reason: "outcome_unknown" });
  expect(world.fake.requests).toHaveLength(2);
});

test("a reply that can never be written does not stop a worker whose next mail is suppressed", async () => {
  const world = await worldForTest(forgetful);
  const { id } = await world.send("cursed@example.com");
  await failWrites(world, { when: `new.message_id = '${id}'` });
  await world.dispatch();
  await world.send("blocked@example.com");
  await world.post("/suppressions", { address: "blocked@example.com" });
  world.clock.advance(1);
  await world.send("next@example.com");
  await world.dispatch();
  expect(await world.states()).toEqual({ sending: 1, undeliverable: 1, accepted: 1 });
});
