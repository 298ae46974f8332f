import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "@/lib/base/clock";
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

test("a note is sealed, keeps its ticket's link and none that signs in, and is saved once for its key", async () => {
  const world = await worldForTest();
  await world.verify("ann@example.com", { link: "https://app.example.com/v/plainwords" });
  const path = `/people/${await idOf(world, "ann@example.com")}`;
  const ticket = "See https://help.example.com/agent/tickets/48213?tab=notes.";
  const note = `${ticket} She opened https://app.example.com/v/plainwords and https://app.example.com/r?token=abc`;
  await Promise.all([1, 2].map(() => world.post(`${path}/notes`, { note }, { "idempotency-key": "one" })));
  expect((await world.get(path)).body.actions).toMatchObject([
    { note: `${ticket} She opened [link hidden] and [link hidden]` },
  ]);
  expect(JSON.stringify(await world.rows("select audit::text from audit"))).not.toContain("48213");
});

test("two people with one name do not share a take", async () => {
  const world = await worldForTest();
  const { id } = await world.verify("ann@example.com");
  const pair = [await signedInAs(world, "support"), await signedInAs(world, "support", "namesake@team.example")];
  await pair[0].call("POST", `/verifications/${id}/take`);
  const cases = await Promise.all(pair.map(({ call }) => call("GET", "/stuck-verifications")));
  expect(cases.map(({ body }) => body.items[0].takenByYou)).toEqual([true, false]);
  for (const verb of ["take", "release"])
    expect((await pair[1].call("POST", `/verifications/${id}/${verb}`)).status).toBe(409);
});

test.each([
  ["resend", "sent a new link"],
  ["retry", "retried it"],
])("after a colleague's %s, a resend or a reject of the version seen before does nothing", async (verb, deed) => {
  const world = await worldForTest();
  const { id, delivery } = await world.verify("ann@example.com");
  await world.drain();
  world.clock.advance(5 * MINUTE);
  const { version } = await world.verification(id);
  const { call } = await signedInAs(world, "support");
  if (verb === "resend") await call("POST", `/verifications/${id}/resend`, { version });
  else await call("POST", `/messages/${delivery.messageId}/retry`, { acceptDuplicateRisk: true });
  world.clock.advance(5 * MINUTE);

  const refusal = { code: "wrong_state", detail: expect.stringContaining(`The support ${deed} at 2026-01-15 12:05`) };
  expect((await world.post(`/verifications/${id}/resend`, { version })).body).toMatchObject(refusal);
  expect((await world.post(`/verifications/${id}/reject`, { version, reason: "Abuse" })).body).toMatchObject(refusal);
  await world.drain();
  expect(world.fake.mailbox).toHaveLength(2);
});

test("a record's actions are allowed exactly when their requests succeed", async () => {
  const world = await worldForTest({ settings: { verification: { perMailbox: { max: 2, per: "1h" } } } });
  const { id, delivery } = await world.verify("ann@example.com");
  const resend = async () => {
    const [{ allowed, why }] = (await world.verification(id)).actions;
    const { body } = await world.post(`/verifications/${id}/resend`);
    expect([allowed, why]).toEqual([!body.code, body.detail ?? null]);
    world.clock.advance(5 * MINUTE);
    return body.code;
  };
  const { call } = await signedInAs(world, "viewer");
  for (const path of [`/verifications/${id}`, `/messages/${delivery.messageId}`])
    expect(new Set((await call("GET", path)).body.actions.map(({ why }) => why))).toEqual(
      new Set(["Your role cannot do this."]),
    );
  expect((await world.message(delivery.messageId)).actions.filter(({ allowed }) => allowed)).toMatchObject([
    { action: "close" },
  ]);
  expect([await resend(), await resend(), await resend()]).toEqual(["resend_cooldown", undefined, "mailbox_cap"]);
  expect((await world.verification(id)).actions[1]).toEqual({
    action: "reject",
    allowed: true,
    why: null,
    needs: ["reason"],
  });
  await world.drain();
  await world.post("/verifications/confirm", { token: world.tokenSentTo("ann@example.com") });
  expect([await resend(), (await world.verification(id)).actions[1].allowed]).toEqual(["wrong_state", false]);
});

test("a link that expires unsent stays among the stuck, and one that was sent does not", async () => {
  const world = await worldForTest();
  await world.verify("bob@example.com");
  await world.drain();
  const { id } = await world.verify("ann@example.com");
  world.clock.advance(2 * DAY);
  await world.reconcile();
  expect((await world.get("/stuck-verifications")).body.items).toMatchObject([{ id, status: "expired" }]);
  expect((await world.get("/stuck-verifications/counts")).body).toEqual({ unsent: 1, unclicked: 0, rejected: 0 });
});
