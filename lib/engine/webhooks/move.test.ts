import { expect, test } from "vitest";
import { asApp } from "@/test/support/apps";
import { receiverForTest } from "@/test/support/receiver";
import { worldForTest } from "@/test/support/world";
import { listEndpoints } from "./endpoints";
import { moveBacklog } from "./move";
import { sendWebhooks } from "./send";

const secret = `whsec_${btoa("a secret for tests only")}`;

test("a move gives an endpoint only its own app's events and streams, and leaves the rest", async () => {
  const receiver = await receiverForTest();
  const hook = (path, fields = {}) => ({ url: `${receiver.url}/${path}`, secret, ...fields });
  const events = ["message.accepted", "verification.verified", "suppression.*"];
  const world = await worldForTest({ settings: { apps: { shop: {}, blog: {} }, webhooks: [hook("old", { events })] } });
  const shop = await asApp(world, "shop");
  await shop.send("ann@example.com");
  await shop.call("POST", "/verifications", { accountId: "1", email: "bob@example.com" }, { "idempotency-key": "1" });
  await world.send("cy@example.com");
  await world.drain();
  await shop.post("/verifications/confirm", { token: world.tokenSentTo("bob@example.com") });
  for (const stream of ["shop/shipment", null])
    await world.post("/suppressions", { address: "di@example.com", stream });

  const { ctx } = await world.openProcess({
    webhooks: [hook("all", { events })],
    apps: {
      blog: { webhooks: [hook("blog", { events })] },
      shop: {
        webhooks: [hook("notices", { streams: ["shipment"] }), hook("shop", { events: events.slice(1) })],
      },
    },
  });
  const { items, removed } = await listEndpoints(ctx);
  const place = (path) => ctx.settings.webhooks.findIndex(({ url }) => url.endsWith(`/${path}`));
  const move = (path, dryRun = false) => moveBacklog(ctx, removed[0].id, { to: items[place(path)].id, dryRun });
  const received = async (path) => {
    await sendWebhooks(ctx.settings.webhooks[place(path)])(ctx, world.limits());
    const bodies = receiver.requests.splice(0).map(({ body }) => JSON.parse(body));
    return bodies.map(({ type, data }) => `${type} ${data.app ?? data.stream}`).sort();
  };

  expect(await move("blog", true)).toEqual({ moved: 0, left: 6 });
  await expect(move("blog")).rejects.toMatchObject({ code: "invalid_field" });
  expect([await move("notices", true), await move("notices")]).toEqual(Array(2).fill({ moved: 1, left: 5 }));
  expect(await move("shop")).toEqual({ moved: 2, left: 3 });
  expect(await move("all")).toEqual({ moved: 3, left: 0 });
  expect(await received("blog")).toEqual([]);
  expect(await received("notices")).toEqual(["message.accepted shop"]);
  expect(await received("shop")).toEqual(["suppression.added shop/shipment", "verification.verified shop"]);
  expect(await received("all")).toEqual([
    "message.accepted default",
    "message.accepted shop",
    "suppression.added null",
  ]);
});
