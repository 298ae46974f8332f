import { expect, test } from "vitest";
import { HOUR, iso } from "@/lib/base/clock";
import { browser, PASSWORD, signedInAs, tokenOf } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";

test("changing a password needs the old one, keeps this session, ends the others, and limits guesses", async () => {
  const world = await worldForTest();
  const [here, elsewhere] = [await signedInAs(world, "viewer"), browser(world)];
  await elsewhere.signIn("viewer@team.example");
  const change = (current, next = "another long password") => here.call("POST", "/me/password", { current, next });
  expect([(await change("wrong")).body.field, (await change(PASSWORD, "short")).body.field]).toEqual([
    "current",
    "next",
  ]);
  expect((await change(PASSWORD)).status).toBe(204);
  expect([(await here.call("GET", "/me")).status, (await elsewhere.call("GET", "/me")).status]).toEqual([200, 401]);
  expect((await elsewhere.signIn("viewer@team.example")).status).toBe(401);
  expect((await elsewhere.signIn("viewer@team.example", "another long password")).status).toBe(200);

  const guesses = await Promise.all(Array.from({ length: 11 }, () => change("wrong")));
  expect(guesses.filter(({ status }) => status === 429)).toHaveLength(1);
  expect((await world.post("/me/password", { current: PASSWORD, next: PASSWORD })).status).toBe(403);
});

test("the last admin who can sign in stays one until another can", async () => {
  const world = await worldForTest();
  const admin = await signedInAs(world, "admin");
  const invited = (await world.post("/users", { name: "Bo", email: "bo@team.example", role: "admin" })).body;
  const path = `/users/${admin.user.id}`;
  expect((await admin.call("PATCH", path, { role: "oncall" })).body.detail).toMatch(/only admin who can sign in/);
  expect((await admin.call("DELETE", path)).status).toBe(409);
  expect((await world.get("/users")).body.items).toMatchObject([{ canSignIn: true }, { canSignIn: false }]);
  await browser(world).call("POST", "/api/auth/setup", { token: tokenOf(invited.setupUrl), password: PASSWORD });
  expect((await admin.call("PATCH", path, { role: "oncall" })).status).toBe(200);
});

test("a key stops at its expiry, and says so", async () => {
  const world = await worldForTest();
  const create = (expiresAt) => world.post("/api-keys", { name: "App", scopes: ["read"], expiresAt: iso(expiresAt) });
  expect((await create(world.clock.now())).body.field).toBe("expiresAt");
  const { key } = (await create(world.clock.now() + HOUR)).body;
  const ask = () => world.call("GET", "/me", undefined, { authorization: `Bearer ${key}` });
  world.clock.advance(HOUR - 1);
  expect((await ask()).status).toBe(200);
  world.clock.advance(1);
  expect((await ask()).body).toMatchObject({
    status: 401,
    detail: expect.stringContaining("expired at 2026-01-15T13:00"),
  });
});
