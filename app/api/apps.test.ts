import { mkdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { runEveryPass } from "@/lib/runtime/passes";
import { routes } from "@/test/support/api";
import { asApp } from "@/test/support/apps";
import { signedInAs } from "@/test/support/people";
import { folderForTest } from "@/test/support/processes";
import { receiverForTest } from "@/test/support/receiver";
import { worldForTest } from "@/test/support/world";
import { fullPath } from "./_http/definition";

const ANN = "ann@example.com";
const SHOP = { from: "Shop <no-reply@shop.example>", senders: ["@shop.example"] };
const hook = ({ url }) => ({ url, secret: `whsec_${btoa("a secret for tests only")}` });

async function twoApps({ shop = {}, ...settings } = {}, options = {}) {
  const world = await worldForTest({
    ...options,
    settings: { ...settings, apps: { shop: { ...SHOP, ...shop }, forum: null } },
  });
  return { world, shop: await asApp(world, "shop"), forum: await asApp(world, "forum") };
}

test("no route shows or changes one app's records for another's key", async () => {
  const [top, own] = [await receiverForTest(), await receiverForTest()];
  const { world, shop, forum } = await twoApps({ webhooks: [hook(top)], shop: { webhooks: [hook(own)] } });
  const theirs = { accountId: "private-account", reference: "private-reference" };
  const { body: message } = await forum.send(
    "malformed@private.example",
    { ...theirs, tags: { of: "private" } },
    "private-key",
  );
  const { body: verification } = await forum.post("/verifications", { ...theirs, email: "bob@private.example" });
  await world.dispatch();
  await runEveryPass(world.ctx);
  const ledger = async () =>
    JSON.stringify([
      await world.rows("select * from deliveries order by id"),
      await world.rows("select * from verifications"),
    ]);
  const before = await ledger();

  const ids = { messages: message.id, verifications: verification.id };
  const bodies = {
    confirm: { token: world.tokenSentTo("bob@private.example") },
    complete: { accountId: theirs.accountId, email: "bob@private.example" },
    reject: { reason: "No." },
    search: { text: "private-reference" },
  };
  const answers = [];
  for (const route of routes.filter(({ allow }) => typeof allow !== "string")) {
    const id = ids[route.path.split("/")[1]];
    const path = fullPath(route).replace(/\{\w+\}/, id ?? message.id);
    const body = route.path.endsWith("{id}/confirm")
      ? { code: "123456" }
      : (bodies[route.path.split("/").at(-1)] ?? {});
    const answer = await shop.call(route.method, path, route.method === "GET" ? undefined : body);
    if (route.path.includes("{id}") || /\/(confirm|complete)$/.test(route.path))
      expect(answer.status, `${route.method} ${route.path}`).toBe(route.perApp ? 404 : 403);
    answers.push(answer.body);
  }
  for (const query of [
    "app=forum",
    "accountId=private-account",
    "idempotencyKey=private-key",
    "tag=of:private",
    "domain=private.example",
  ])
    expect((await shop.get(`/messages?${query}`)).body.items, query).toEqual([]);
  expect(Object.values((await shop.get("/message-counts")).body.byState).filter(Boolean)).toEqual([]);
  expect(JSON.stringify(answers)).not.toMatch(new RegExp(`private|forum|${message.id}|${verification.id}`));
  expect(await ledger()).toBe(before);
  expect([top.requests.length > 0, own.requests]).toEqual([true, []]);

  expect((await forum.get(`/messages/${message.id}`)).body).toMatchObject({ app: "forum", reason: "invalid_request" });
  expect((await world.get("/messages?accountId=private-account")).body.items).toHaveLength(2);
  expect((await world.post("/search", { text: "private-key" })).body.messages).toHaveLength(1);
});

test("two apps use one key and one account id, through a provider that deduplicates, each with its own sender, templates and links", async () => {
  const [own, templates] = [await receiverForTest(), folderForTest()];
  mkdirSync(`${templates}/verification`);
  writeFileSync(`${templates}/verification/en.subject.liquid`, "Welcome to the shop");
  writeFileSync(`${templates}/verification/en.text.liquid`, "{{ link }}");
  const verification = { linkUrl: "https://shop.example/verify?token={token}" };
  const { world, shop, forum } = await twoApps({ shop: { templates, verification, webhooks: [hook(own)] } });
  await world.send(ANN, {}, "order-1");
  const sent = [
    await shop.send(ANN, {}, "order-1"),
    await forum.send(ANN, {}, "order-1"),
    await shop.send(ANN, {}, "order-1"),
  ];
  expect(sent.map(({ body, headers }) => [body.app, headers.get("idempotent-replayed")])).toEqual([
    ["shop", null],
    ["forum", null],
    ["shop", "true"],
  ]);
  const signUps = await Promise.all(
    [shop, forum].map((app, n) => app.post("/verifications", { accountId: "1", email: `p${n}@example.com` })),
  );
  await world.dispatch();
  expect(
    world.fake.mailbox
      .filter(({ to }) => to === ANN)
      .map(({ from }) => from)
      .sort(),
  ).toEqual(["Example <no-reply@example.com>", "Example <no-reply@example.com>", SHOP.from]);
  expect(world.fake.requests.filter(({ key }) => key === "order-1")).toHaveLength(1);

  world.clock.advance(2 * MINUTE);
  await world.post(`/verifications/${signUps[0].body.id}/resend`);
  await world.dispatch();
  const shopMail = {
    from: SHOP.from,
    subject: "Welcome to the shop",
    text: expect.stringMatching(/^https:\/\/shop.example\/verify/),
  };
  expect(world.fake.mailbox.filter(({ to }) => to === "p0@example.com")).toMatchObject([shopMail, shopMail]);
  for (const [n, app] of [shop, forum].entries())
    expect(
      (await app.post("/verifications/confirm", { token: world.tokenSentTo(`p${n}@example.com`) })).body.status,
    ).toBe("verified");
  await runEveryPass(world.ctx);
  expect(new Set(own.bodies().map(({ data }) => data.app))).toEqual(new Set(["shop"]));

  await world.post("/erasures", { accountId: "1", app: "shop" });
  expect((await world.get("/verifications?accountId=1")).body.items).toMatchObject([{ app: "forum" }]);
});

test("an app's own template is listed, previewed and tested, and its mail is paused, mended and rendered again", async () => {
  const templates = folderForTest();
  mkdirSync(`${templates}/receipt`);
  const write = (text) => {
    for (const part of ["subject", "text"]) writeFileSync(`${templates}/receipt/en.${part}.liquid`, text);
  };
  write("Reciept");
  const { world, shop, forum } = await twoApps({ shop: { templates } });
  const isListed = async (query) =>
    (await world.get(`/templates${query}`)).body.items.some(({ name }) => name === "receipt");
  expect([await isListed("?app=shop"), await isListed("?app=forum"), await isListed("")]).toEqual([true, false, false]);
  expect(await world.get("/templates?app=shpo")).toMatchObject({ status: 404, body: { field: "app" } });

  const receipt = { stream: "shipment", to: ANN, template: "receipt" };
  const send = ({ call }, query, key) => call("POST", `/messages${query}`, receipt, { "idempotency-key": key });
  await world.post("/apps/shop/pause");
  await send(shop, "", "order-1");
  await forum.send("bo@example.com");
  await world.dispatch();
  expect(world.fake.mailbox).toMatchObject([{ to: "bo@example.com" }]);

  write("Receipt");
  expect((await world.post("/templates/receipt/preview?app=shop", {})).body.subject).toBe("Receipt");
  await world.post("/bulk-actions", { action: "rerender", filter: { app: "shop", template: "receipt" } });
  await world.runBulk();
  const admin = await signedInAs(world, "admin");
  expect((await send(admin, "?app=shop", "test-1")).body.app).toBe("shop");
  expect((await send(admin, "?app=shpo", "test-2")).status).toBe(404);
  for (const key of [world, forum]) expect((await send(key, "?app=shop", "test-3")).status).toBe(403);
  await world.post("/apps/shop/resume");
  await world.dispatch();
  expect(world.fake.mailbox.slice(1)).toMatchObject(Array(2).fill({ from: SHOP.from, subject: "Receipt" }));
});

test("an app sends only as its senders and on its streams", async () => {
  const { shop } = await twoApps({ shop: { streams: ["shipment"] } });
  const refusal = async (answer) => [(await answer).status, (await answer).body.field];
  expect(await refusal(shop.send(ANN, { from: "Shop <billing@example.com>" }))).toEqual([403, "from"]);
  expect(await refusal(shop.send(ANN, { stream: "sign-in" }))).toEqual([403, "stream"]);
  expect(await refusal(shop.post("/verifications", { accountId: "1", email: ANN }))).toEqual([403, "stream"]);
  expect((await shop.send(ANN, { from: "Billing@Shop.example" })).status).toBe(202);
});

test("a complaint covers its own app's stream, and a dead mailbox every app", async () => {
  const { world, shop, forum } = await twoApps();
  for (const to of ["complaint@example.com", "invalid@example.com"]) await shop.send(to);
  await world.dispatch();
  await world.reconcile();
  await world.reconcile();
  const reasons = async (to) =>
    Promise.all([shop, forum].map(async (app) => (await app.send(to, {}, `again-${to}`)).body.reason));
  expect(await reasons("complaint@example.com")).toEqual(["suppressed", null]);
  expect(await reasons("invalid@example.com")).toEqual(["suppressed", "suppressed"]);
});

test("one app's backlog does not starve another's, and mail of an app that leaves the settings is unroutable", async () => {
  const { world, shop } = await twoApps({ providers: { main: { concurrency: 1 } } });
  await world.sendMany(40);
  await shop.send(ANN);
  await world.dispatch();
  expect(world.fake.requests.findIndex(({ to }) => to === ANN)).toBeLessThan(20);

  const { body: waiting } = await shop.send("bob@example.com");
  world.clock.advance(5 * MINUTE);
  await (await world.openProcess({})).dispatcher.pass(world.limits());
  expect((await world.message(waiting.id)).reason).toBe("unroutable");
  await world.dispatch();
  expect((await world.message(waiting.id)).state).toBe("accepted");
});
