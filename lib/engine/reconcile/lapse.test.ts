import { expect, test } from "vitest";
import { HOUR, MINUTE } from "@/lib/base/clock";
import { watchedWorld } from "@/test/support/alerts";

const closeReviewAfter = "2h";

test("mail that nobody reviews lapses, counts once as its failure, and can be reopened", async () => {
  const world = await watchedWorld({
    alerts: { terminalFailures: { minimum: 1, percent: 0.1 } },
    settings: { streams: { shipment: { closeReviewAfter }, verification: { closeReviewAfter } } },
  });
  const full = await world.send("full@example.com");
  const { delivery } = await world.verify("malformed@example.com");
  await world.drain();
  await world.reconcile();
  const read = async (id) => (await world.get(`/messages/${id}`)).body;
  const failures = async () => (await world.get("/signals?window=24h")).body.terminalFailuresByStatusClass;
  const before = await failures();

  world.clock.advance(2 * HOUR - MINUTE);
  await world.reconcile();
  expect(await read(full.id)).toMatchObject({ state: "needs_review", reason: "refused" });
  world.clock.advance(2 * MINUTE);
  await world.reconcile();
  expect(await read(full.id)).toMatchObject({ state: "closed", reason: "lapsed" });
  expect((await read(delivery.messageId)).state).toBe("needs_review");
  expect(await failures()).toEqual(before);
  expect((await world.get("/messages?statusClass=bounce&fate=refused")).body.items).toMatchObject([{ id: full.id }]);
  await world.watch();
  expect(await world.alerts("rule=terminal_failures")).toEqual([]);

  await world.post(`/messages/${full.id}/reopen`);
  await world.reconcile();
  expect(await read(full.id)).toMatchObject({ state: "needs_review", reason: "refused" });
});

test("mail in doubt waits for a person however long it takes", async () => {
  const world = await watchedWorld({
    fakes: { main: { type: "smtp" } },
    settings: { streams: { shipment: { closeReviewAfter } } },
  });
  world.fake.respond(() => ({ kind: "lose_reply", sent: true }));
  const { id } = await world.send("ann@example.com");
  await world.dispatch();
  for (const wait of [HOUR, 3 * HOUR]) {
    world.clock.advance(wait);
    await world.reconcile();
  }
  expect((await world.get(`/messages/${id}`)).body).toMatchObject({ state: "needs_review", reason: "outcome_unknown" });
});
