import { expect, test } from "vitest";
import { auditTrail, browser, PASSWORD, signedInAs, tokenOf } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";
import { createKey } from "./api-keys";
import { userCaller } from "./permissions";

async function worldWithTwoAdmins() {
  const world = await worldForTest();
  const [leaving, staying] = [await signedInAs(world, "admin"), await signedInAs(world, "admin", "bo@team.example")];
  const keyBy = async ({ call }, name, ...scopes) => {
    const { key, id } = (await call("POST", "/api-keys", { name, scopes })).body;
    return { id, call: (method, path, body?) => world.call(method, path, body, { authorization: `Bearer ${key}` }) };
  };
  const remove = (query = "") => staying.call("DELETE", `/users/${leaving.user.id}${query}`);
  return { world, leaving, staying, keyBy, remove };
}

const names = (things) => things.map(({ name }) => name);

test.each([
  ["", 200],
  ["?revokeAllKeys=true", 401],
])("removal%s revokes a user's keys, and those that their keys made", async (query, sending) => {
  const { world, leaving, staying, keyBy, remove } = await worldWithTwoAdmins();
  const [parent, shop] = [await keyBy(leaving, "Script", "admin"), await keyBy(leaving, "Shop", "send")];
  const keys = [
    shop,
    await keyBy(leaving, "Reports", "send", "read"),
    await keyBy(parent, "Child", "resolve"),
    await keyBy(staying, "Another's", "admin"),
  ];
  await world.call("DELETE", `/api-keys/${parent.id}`);
  const grants = (await world.get(`/users/${leaving.user.id}/grants`)).body;
  expect([names(grants.keys), names(grants.sendOnlyKeys)]).toEqual([["Reports", "Child"], ["Shop"]]);

  expect((await remove(query)).status).toBe(204);
  const statuses = await Promise.all(keys.map(async ({ call }) => (await call("GET", "/me")).status));
  expect(statuses).toEqual([sending, 401, 401, 200]);
  expect(await auditTrail(world, "key.revoke")).toHaveLength(sending === 200 ? 3 : 4);
  const listed = (await world.get("/api-keys")).body.items.find(({ id }) => id === shop.id);
  expect(listed.createdBy).toEqual({ id: leaving.user.id, name: "The admin" });
});

test("removal revokes the invitations and setup links that a user made, and no others", async () => {
  const { world, leaving, staying, keyBy, remove } = await worldWithTwoAdmins();
  const invite = async ({ call }, name) =>
    (await call("POST", "/users", { name, email: `${name}@team.example`, role: "admin" })).body;
  const linkFor = async ({ call }, { id }) => (await call("POST", `/users/${id}/setup-link`)).body;
  const use = async ({ setupUrl }) =>
    (await browser(world).call("POST", "/api/auth/setup", { token: tokenOf(setupUrl), password: PASSWORD })).status;
  await use(await invite(leaving, "joined"));
  const revoked = [
    await invite(leaving, "direct"),
    await invite(await keyBy(leaving, "Script", "admin"), "scripted"),
    await linkFor(leaving, staying.user),
  ];
  const kept = [await invite(staying, "other"), await linkFor(staying, await invite(leaving, "renewed"))];
  const { invitations } = (await world.get(`/users/${leaving.user.id}/grants`)).body;
  expect(names(invitations)).toEqual(["The admin", "direct", "scripted"]);

  await remove();
  const { items } = (await world.get("/users")).body;
  expect(names(items.filter(({ invitationRevoked }) => invitationRevoked))).toEqual(["direct", "scripted"]);
  expect(await Promise.all([...revoked, ...kept].map(use))).toEqual([410, 410, 410, 200, 200]);
  expect((await browser(world).signIn("joined@team.example")).status).toBe(200);
  expect(await use(await linkFor(staying, revoked[0]))).toBe(200);
});

test("a request that was under way when its user was removed makes no key", async () => {
  const { world, leaving, remove } = await worldWithTwoAdmins();
  await remove();
  const late = createKey({ ...world.ctx, actor: userCaller(leaving.user) }, { name: "Late", scopes: ["admin"] });
  await expect(late).rejects.toMatchObject({ code: "unauthenticated" });
});
