import { expect, test } from "vitest";
import { signedInAs } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";
import { revokeKey } from "./api-keys";
import { callerWithKey } from "./authenticate";

test("a key's stream is one that its app may use, and comes with its caller", async () => {
  const world = await worldForTest({ settings: { streams: { news: {} }, apps: { shop: { streams: ["shipment"] } } } });
  const create = async (fields) => (await world.post("/api-keys", { name: "Cron", scopes: ["send"], ...fields })).body;
  expect(await create({ stream: "nevs" })).toMatchObject({ status: 422, field: "stream" });
  expect(await create({ stream: "news", app: "shop" })).toMatchObject({ status: 422, field: "stream" });

  const [bound, plain] = [await create({ stream: "news" }), await create({})];
  expect((await world.get("/api-keys")).body.items).toMatchObject([{ stream: null }, { stream: "news" }]);
  expect((await callerWithKey(world.ctx, bound.key)).stream).toBe("news");
  expect((await callerWithKey(world.ctx, plain.key)).stream).toBeUndefined();
});

test("an app's key in the server's environment keeps its scopes, and can be revoked", async () => {
  const { ctx, post } = await worldForTest();
  const callerIfSet = (apiKey) =>
    callerWithKey(
      { ...ctx, settings: { ...ctx.settings, environment: { ...ctx.settings.environment, apiKey } } },
      apiKey,
    );
  const { id, key } = (await post("/api-keys", { name: "Shop", scopes: ["send"] })).body;
  expect(await callerIfSet(key)).toEqual(await callerWithKey(ctx, key));
  await revokeKey(ctx, id);
  expect(await callerIfSet(key)).toBeNull();
  expect(await callerIfSet(`${key}-of-our-own`)).toMatchObject({ id: "environment" });
});

test("a key names who made it", async () => {
  const world = await worldForTest();
  const { call, user } = await signedInAs(world, "admin");
  await call("POST", "/api-keys", { name: "Shop", scopes: ["send"] });
  expect((await world.get("/api-keys")).body.items).toMatchObject([{ createdBy: { id: user.id, name: "The admin" } }]);
});
