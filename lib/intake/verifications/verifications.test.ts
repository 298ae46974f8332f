import { expect, test } from "vitest";
import { actOnLink, showLink } from "@/app/_hosted/verify";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { worldForTest } from "@/test/support/world";

const ANN = "ann@example.com";
const confirm = (world, token) => world.post("/verifications/confirm", { token });
const press = (world, token, action) =>
  actOnLink(world.ctx, token, new Request(`http://ledger.test/verify/${token}?action=${action}`, { method: "POST" }));

async function mailed(world, email = ANN, fields = { accountId: "ann" }) {
  const verification = await world.verify(email, fields);
  await world.dispatch();
  return { ...verification, token: world.tokenSentTo(email) };
}

test("a confirmed token verifies the address, proves delivery, and can be confirmed again", async () => {
  const world = await worldForTest();
  const { id, token } = await mailed(world);
  expect(await world.verify("ANN@example.com", { accountId: "ann" })).toMatchObject({ id, status: "pending" });
  const first = await confirm(world, token);
  expect(first.body).toMatchObject({ id, status: "verified", email: ANN, delivery: { state: "delivered" } });
  world.clock.advance(2 * DAY);
  expect((await confirm(world, token)).body).toEqual(first.body);
  expect((await confirm(world, "slv_unknown")).status).toBe(404);
  expect((await world.post(`/verifications/${id}/resend`)).status).toBe(409);
  await world.dispatch();
  expect(world.fake.requests).toHaveLength(1);
});

test("a resend obeys the cooldown and its key, and the earlier link lives on", async () => {
  const world = await worldForTest();
  const { id, token } = await mailed(world);
  const resend = () => world.post(`/verifications/${id}/resend`, undefined, { "idempotency-key": "click-1" });
  const early = await resend();
  expect([early.status, early.headers.get("retry-after")]).toEqual([429, "60"]);
  world.clock.advance(MINUTE);
  const [second, replay] = [await resend(), await resend()];
  expect([second.status, replay.status, replay.headers.get("idempotent-replayed")]).toEqual([202, 202, "true"]);
  expect((await world.message(second.body.delivery.messageId)).idempotencyKey).toBe(`sl:verification:${id}:2`);
  expect((await confirm(world, token)).body).toMatchObject({
    status: "verified",
    delivery: { state: "closed", reason: "verified" },
  });
  await world.dispatch();
  expect(world.fake.requests).toHaveLength(1);
});

test("a new address, or a rejection by support, revokes the links", async () => {
  const world = await worldForTest();
  const old = await mailed(world);
  const next = await mailed(world, "ann@example.org");
  expect((await world.verification(old.id)).status).toBe("revoked");
  expect((await confirm(world, old.token)).body).toMatchObject({ status: 410, code: "link_revoked" });
  expect((await world.post(`/verifications/${next.id}/reject`, { reason: "Not theirs" })).body).toMatchObject({
    status: "rejected",
    reason: "Not theirs",
  });
  expect((await confirm(world, next.token)).body.code).toBe("link_revoked");
  expect(
    (await world.post(`/messages/${next.delivery.messageId}/retry`, { acceptDuplicateRisk: true })).body.code,
  ).toBe("wrong_state");
  expect((await world.verify("ann@example.org", { accountId: "ann" })).id).not.toBe(next.id);
});

test("the hosted page changes nothing until its button is pressed, and an expired link's page offers a new one", async () => {
  const world = await worldForTest({ settings: { verification: { redirectOrigins: ["https://app.example.com"] } } });
  const { id, token } = await mailed(world, ANN, { accountId: "ann", redirectUrl: "https://app.example.com/welcome" });
  expect(await (await showLink(world.ctx, token)).text()).toContain("Confirm address");
  world.clock.advance(DAY);
  expect((await world.get("/verifications?status=expired")).body.items).toMatchObject([{ id, status: "expired" }]);
  expect((await confirm(world, token)).body).toMatchObject({ status: 410, code: "link_expired" });
  expect(await (await press(world, token, "confirm")).text()).toContain("Send a new link");

  expect((await press(world, token, "resend")).status).toBe(200);
  expect((await press(world, token, "resend")).status).toBe(429);
  await world.dispatch();
  const pressed = await press(world, world.tokenSentTo(ANN), "confirm");
  expect([pressed.status, pressed.headers.get("location"), pressed.headers.get("set-cookie")]).toEqual([
    303,
    "https://app.example.com/welcome",
    null,
  ]);
  expect((await world.verification(id)).status).toBe("verified");
  expect(
    (
      await world.post("/verifications", {
        accountId: "b",
        email: ANN,
        redirectUrl: "https://app.example.com.evil.example/",
      })
    ).body.field,
  ).toBe("redirectUrl");
});

test("a bounce rejects it, and a confirmed link outranks the bounce", async () => {
  const world = await worldForTest();
  world.fake.script(ANN, [{ kind: "invalid_recipient" }]);
  const { id } = await world.verify(ANN);
  await world.dispatch();
  await world.reconcile();
  expect(await world.verification(id)).toMatchObject({ status: "rejected", reason: "invalid_recipient" });
  expect(await world.verify(ANN)).toMatchObject({
    status: "rejected",
    delivery: { state: "undeliverable", reason: "suppressed" },
  });
  const [token] = /slv_[\w-]+/.exec(world.fake.requests[0].bytes);
  expect((await confirm(world, token)).body).toMatchObject({ status: "verified", delivery: { state: "delivered" } });
});

test("the app's own link is mailed, a new one counts as a resend, and only complete verifies", async () => {
  const world = await worldForTest();
  const own = (token) => ({
    accountId: "ann",
    email: ANN,
    link: `https://app.example.com/v?token=${token}`,
    expiresAt: iso(world.clock.now() + HOUR),
  });
  const { id } = (await world.post("/verifications", own("one"))).body;
  await world.dispatch();
  expect((await world.post("/verifications", own("one"))).body.id).toBe(id);
  expect((await world.post("/verifications", own("two"))).status).toBe(429);
  world.clock.advance(MINUTE);
  expect(
    (await world.post("/verifications", { ...own("two"), subject: "Welcome", text: own("two").link })).body.id,
  ).toBe(id);
  await world.dispatch();
  expect(world.fake.mailbox.map(({ text }) => /token=(\w+)/.exec(text)[1])).toEqual(["one", "two"]);
  expect((await confirm(world, own("two").link)).status).toBe(404);
  expect((await world.post(`/verifications/${id}/complete`)).body).toMatchObject({
    status: "verified",
    delivery: { state: "delivered" },
  });
  const ours = await world.verify("bo@example.com");
  expect((await world.post(`/verifications/${ours.id}/complete`)).body.code).toBe("wrong_state");
});

test("100 simultaneous sign-ups for one mailbox stay within its cap", async () => {
  const world = await worldForTest();
  const answers = await Promise.all(
    Array.from({ length: 100 }, (_, n) =>
      world.post("/verifications", { accountId: `a${n}`, email: `${n % 2 ? "Ann" : "ann"}+${n}@example.com` }),
    ),
  );
  expect(answers.filter(({ status }) => status === 202)).toHaveLength(5);
  expect(answers.filter(({ status, headers }) => status === 429 && headers.get("retry-after") === "3600")).toHaveLength(
    95,
  );
  await world.drain();
  expect(world.fake.requests).toHaveLength(5);
});

test("the overall cap holds the excess until there is room", async () => {
  const world = await worldForTest({ settings: { verification: { overall: { max: 2, per: "10m" } } } });
  const start = world.clock.now();
  for (const name of ["a", "b", "c", "d", "e"]) await world.verify(`${name}@example.com`);
  await world.drain();
  expect(world.fake.requests.map(({ at }) => (at - start) / MINUTE)).toEqual([0, 0, 10, 10, 20]);
});
