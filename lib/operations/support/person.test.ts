import { expect, test } from "vitest";
import { HOUR } from "@/lib/base/clock";
import { auditTrail, signedInAs } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";

const idOf = async (world, text) => (await world.post("/search", { text })).body.people[0].id;

test("a person's record gathers their mail, verifications and suppressions, and no full address", async () => {
  const world = await worldForTest();
  const verification = await world.verify("invalid@example.com");
  await world.send("someone-else@example.com");
  await world.drain();
  await world.reconcile();
  const blocked = await world.send("Invalid@example.com");

  const { body } = await world.get(`/people/${await idOf(world, "invalid@example.com")}`);
  expect(body).toMatchObject({
    messages: [
      { id: blocked.id, reason: "suppressed" },
      { id: verification.delivery.messageId, reason: "invalid_recipient" },
    ],
    verifications: [{ id: verification.id, status: "rejected", final: false }],
    suppressions: [{ reason: "invalid_recipient", stream: null }],
  });
  expect(JSON.stringify(body)).not.toMatch(/invalid@/i);
  for (const id of ["nobody", "a%00b"]) expect((await world.get(`/people/${id}`)).status).toBe(404);
});

test("revealing the address and leaving a note are audited, and the note keeps no address", async () => {
  const world = await worldForTest();
  await world.send("ann@example.com");
  const [support, id] = [await signedInAs(world, "support"), await idOf(world, "ann@example.com")];

  expect((await support.call("POST", `/people/${id}/reveal`)).body).toEqual({ address: "ann@example.com" });
  await support.call("POST", `/people/${id}/notes`, { note: "Wrote from ann@example.org <b>twice</b>" });
  expect((await support.call("POST", `/people/${id}/notes`, { note: " " })).status).toBe(422);

  expect(await auditTrail(world, "person.")).toEqual(["The support: person.reveal", "The support: person.note"]);
  const [{ note }] = (await world.get(`/people/${id}`)).body.actions;
  expect(note).toMatch(/^Wrote from \S+ <b>twice<\/b>$/);
  expect(note).not.toContain("ann@");
});

test("of two people who take one verification at once, one gets it", async () => {
  const world = await worldForTest();
  const { id } = await world.verify("ann@example.com");
  const pair = [await signedInAs(world, "support"), await signedInAs(world, "oncall")];
  const act = (person, verb) => person.call("POST", `/verifications/${id}/${verb}`);
  const holder = async () => (await world.get("/stuck-verifications")).body.items[0].takenBy;

  const answers = await Promise.all(pair.map((person) => act(person, "take")));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
  const [first, second] = answers[0].status === 200 ? pair : pair.toReversed();
  expect(await holder()).toBe(first.user.name);
  expect((await act(second, "release")).body.detail).toBe(`${first.user.name} is working on this one.`);

  await act(first, "release");
  await act(second, "take");
  expect(await holder()).toBe(second.user.name);
  world.clock.advance(4 * HOUR);
  expect(await holder()).toBeNull();
});

test("a timeline has the budget, what blocks the message, and what people did", async () => {
  const world = await worldForTest();
  const { id } = await world.send("flaky@example.com", {}, "order-1");
  await world.send("flaky@example.com", {}, "order-1");
  await world.dispatch();
  const timeline = async () => (await world.get(`/messages/${id}/timeline`)).body;
  expect(await timeline()).toMatchObject({
    message: { attempts: [{ status: 503, delayReason: "backoff" }] },
    budget: { spent: 1, attempts: 6 },
    blockedBy: null,
    repeats: { replays: 1, conflicts: 0 },
  });

  await world.post("/providers/main/pause", {});
  expect((await timeline()).blockedBy).toBe("provider_paused");
  await world.post("/streams/shipment/pause", {});
  expect((await timeline()).blockedBy).toBe("stream_paused");
  await world.post(`/messages/${id}/close`, { note: "Order cancelled" });
  expect(await timeline()).toMatchObject({
    blockedBy: null,
    actions: [{ action: "message.close", note: "Order cancelled" }],
  });
});
