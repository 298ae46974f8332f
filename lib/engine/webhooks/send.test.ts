import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { HOUR, SECOND } from "@/lib/base/clock";
import { scheduledPasses } from "@/lib/runtime/passes";
import { auditTrail } from "@/test/support/people";
import { receiverForTest } from "@/test/support/receiver";
import { worldForTest } from "@/test/support/world";
import { listEndpoints, warnOfEndpoints } from "./endpoints";
import { moveBacklog } from "./move";
import { sendWebhooks } from "./send";

const secret = `whsec_${Buffer.from("a secret for tests only").toString("base64")}`;

async function worldWithEndpoints(...endpoints) {
  const receivers = await Promise.all(endpoints.map(receiverForTest));
  const webhooks = endpoints.map((endpoint, index) => ({
    url: `${receivers[index].url}/hooks/private-path`,
    secret,
    ...endpoint,
  }));
  const world = await worldForTest({ settings: { webhooks } });
  const send = (index = 0, { ctx } = world) => sendWebhooks(ctx.settings.webhooks[index])(ctx, world.limits());
  const list = async (query = "") => (await world.get(`/webhooks?${query}`)).body.items;
  return { world, receivers, send, list };
}

test("each endpoint gets its own types and streams, signed so that the standard library accepts them", async () => {
  const { world, receivers, send } = await worldWithEndpoints(
    { events: ["verification.*"] },
    { events: ["message.accepted"], streams: ["shipment"] },
  );
  const message = await world.send("bob@example.com");
  await world.verify("ann@example.com");
  await world.drain();
  await world.post("/verifications/confirm", { token: world.tokenSentTo("ann@example.com") });
  await Promise.all([send(0), send(1)]);

  expect(receivers[1].bodies()).toMatchObject([{ type: "message.accepted", data: { id: message.id } }]);
  const { body, headers } = receivers[0].requests.find((request) => request.body.includes("verification.verified"));
  vi.setSystemTime(world.clock.now());
  onTestFinished(() => void vi.useRealTimers());
  expect(new Webhook(secret).verify(body, headers)).toMatchObject({
    data: { status: "verified", email: "ann@example.com" },
  });
  expect(receivers[0].bodies().filter(({ type }) => !type.startsWith("verification."))).toEqual([]);
  expect((await world.get(`/webhooks/${headers["webhook-id"]}`)).body.payload).toContain('"email": "***@example.com"');
});

test("a failure is retried under one id, on backoff or as Retry-After asks, then given up and replayed", async () => {
  const {
    world,
    receivers: [receiver],
    send,
    list,
  } = await worldWithEndpoints({ events: ["message.accepted"] });
  await world.send("ann@example.com");
  await world.drain();
  const nextWait = async () => {
    await send();
    const [{ nextAttemptAt }] = await list();
    return nextAttemptAt && Date.parse(nextAttemptAt) - world.clock.now();
  };

  receiver.answer = () => ({ status: 429, headers: { "retry-after": "90" } });
  expect(await nextWait()).toBe(90 * SECOND);
  world.clock.advance(89 * SECOND);
  expect([await nextWait(), receiver.requests.length]).toEqual([SECOND, 1]);
  world.clock.advance(SECOND);

  receiver.answer = ({ path }) => ({ status: 404, body: `Cannot POST ${path} for ann@example.com` });
  const waits = [];
  for (let wait = await nextWait(); wait !== null; wait = await nextWait())
    world.clock.advance(waits[waits.push(wait) - 1]);
  expect(waits[0]).toBeGreaterThanOrEqual(4 * SECOND);
  expect(Math.max(...waits)).toBeLessThanOrEqual(1.25 * HOUR);
  const [failed] = await list("state=failed");
  expect(failed).toMatchObject({
    attemptCount: 32,
    lastStatus: 404,
    lastError: "404 Cannot POST [hidden] for ***@example.com",
  });

  receiver.answer = () => ({ status: 204 });
  expect((await world.post(`/webhooks/endpoints/${failed.endpoint}/replay`)).body).toEqual({ replayed: 1 });
  await send();
  await world.post(`/webhooks/${failed.id}/replay`);
  await send();
  expect(await list()).toMatchObject([{ state: "delivered", lastError: null, attemptCount: 34 }]);
  const { attempts } = (await world.get(`/webhooks/${failed.id}`)).body;
  expect(attempts.map(({ status }) => status)).toEqual([429, ...Array(31).fill(404), 204, 204]);
  expect(receiver.requests.map(({ headers, body }) => headers["webhook-id"] + body)).toEqual(
    Array(34).fill(failed.id + receiver.requests[0].body),
  );
  expect(await auditTrail(world, "webhook.")).toHaveLength(2);
});

test("a message's webhooks are found from it, with its verification's, and each says whom it is about", async () => {
  const { world, list } = await worldWithEndpoints({ events: ["*"] });
  const { delivery } = await world.verify("ann@example.com", { reference: "ORD-7" });
  await world.send("bo@example.com");
  await world.dispatch();
  await world.post("/verifications/confirm", { token: world.tokenSentTo("ann@example.com") });
  const found = await list(`messageId=${delivery.messageId}`);
  expect(found.map(({ type }) => type)).toEqual(expect.arrayContaining(["message.accepted", "verification.verified"]));
  for (const webhook of found)
    expect(webhook).toMatchObject({
      messageId: delivery.messageId,
      addressMasked: "a***@example.com",
      reference: "ORD-7",
    });
});

test("several processes send each webhook once", async () => {
  const {
    world,
    receivers: [receiver],
    send,
  } = await worldWithEndpoints({ events: ["message.accepted"] });
  await world.sendMany(150);
  await world.drain();
  await Promise.all([world, await world.openProcess(), await world.openProcess()].map((process) => send(0, process)));
  expect(receiver.requests).toHaveLength(150);
  expect(new Set(receiver.bodies().map(({ data }) => data.id)).size).toBe(150);
});

test("while one endpoint hangs, mail goes out and the other endpoint hears of it", async () => {
  const {
    world,
    receivers: [dead, live],
  } = await worldWithEndpoints({ events: ["message.accepted"] }, { events: ["message.accepted"] });
  const [deadLoop, liveLoop] = scheduledPasses(world.ctx.settings).filter(({ name }) => name.startsWith("webhooks"));
  let release = () => {};
  const released = new Promise((resolve) => {
    release = () => resolve({ status: 500 });
  });
  dead.answer = () => released;
  await world.sendMany(40);
  await world.drain();
  const hanging = deadLoop.run(world.ctx, world.limits());
  await expect.poll(() => dead.requests.length, { timeout: 60_000 }).toBe(32);

  await world.sendMany(10, "later");
  await world.drain();
  await liveLoop.run(world.ctx, world.limits());
  expect([world.fake.mailbox.length, live.requests.length]).toEqual([50, 50]);
  release();
  expect(await hanging).toEqual({ delivered: 0, failed: 32 });
});

test("a redirect is not followed, and a password in the URL is sent as Basic and never shown", async () => {
  const [receiver, elsewhere] = [await receiverForTest(), await receiverForTest()];
  const world = await worldForTest({
    settings: { webhooks: [{ url: receiver.url.replace("//", "//app:p%40ss@"), secret }] },
  });
  receiver.answer = () => ({ status: 307, headers: { location: elsewhere.url } });
  await world.send("ann@example.com");
  await world.drain();
  await sendWebhooks(world.ctx.settings.webhooks[0])(world.ctx, world.limits());
  expect(receiver.requests[0].headers.authorization).toBe(`Basic ${btoa("app:p@ss")}`);
  expect(elsewhere.requests).toEqual([]);
  expect((await world.get("/webhooks/endpoints")).body.items).toMatchObject([
    { host: new URL(receiver.url).host, pending: 1 },
  ]);
});

/** Holds back the answers to some requests until it is released. */
function gate() {
  let release = () => {};
  const held = new Promise((resolve) => {
    release = () => resolve({ status: 200 });
  });
  return { held, release };
}

test("requests that hang hold up no others, even once there are more of them than places", async () => {
  const {
    world,
    receivers: [app],
    send,
  } = await worldWithEndpoints({ events: ["message.accepted"] });
  const { held, release } = gate();
  app.answer = () => (app.requests.length % 15 === 0 ? held : { status: 200 });
  await world.sendMany(600);
  await world.drain();
  const passing = send();
  await expect.poll(() => app.requests.length, { timeout: 60_000 }).toBe(600);
  release();
  expect(await passing).toEqual({ delivered: 600, failed: 0 });
});

test("a sign-up goes ahead of a wave of notices, even while those fill every place", async () => {
  const {
    world,
    receivers: [app],
    send,
  } = await worldWithEndpoints({ events: ["message.accepted", "verification.verified"] });
  const { held, release } = gate();
  app.answer = () => held;
  await world.verify("ann@example.com");
  await world.sendMany(100);
  await world.drain();
  const passing = send();
  await expect.poll(() => app.requests.length, { timeout: 60_000 }).toBe(32);
  await world.post("/verifications/confirm", { token: world.tokenSentTo("ann@example.com") });
  await expect
    .poll(() => app.bodies().slice(32), { timeout: 60_000 })
    .toMatchObject([{ type: "verification.verified" }]);
  release();
  expect(await passing).toEqual({ delivered: 102, failed: 0 });
});

test("a dead endpoint gets one probe at a time from all processes, and its backlog when one is taken", async () => {
  const {
    world,
    receivers: [app],
    send,
    list,
  } = await worldWithEndpoints({ events: ["message.accepted"] });
  const other = await world.openProcess();
  app.answer = () => ({ status: 502 });
  await world.sendMany(200);
  await world.drain();
  await send();
  expect(app.requests).toHaveLength(32);
  for (let second = 0; second < 60; second++) {
    world.clock.advance(SECOND);
    await Promise.all([send(), send(0, other)]);
  }
  expect(app.requests.length - 32).toBe(11);
  expect((await world.get("/webhooks/endpoints")).body.items[0].downSince).not.toBeNull();

  app.answer = () => ({ status: 200 });
  world.clock.advance(20 * SECOND);
  await send();
  // One that served as a probe several times may still be waiting out its own backoff.
  expect((await list("state=pending")).filter(({ attemptCount }) => attemptCount < 3)).toEqual([]);
});

test("the backlog of a URL that changed can be moved or dropped, and a misspelt setting is warned of", async () => {
  const {
    world,
    receivers: [app],
    list,
  } = await worldWithEndpoints({}, { events: ["message.accepted"] });
  await world.sendMany(3);
  await world.drain();
  const [kept, unwanted] = (await world.get("/webhooks/endpoints")).body.items;
  const later = await world.openProcess({
    webhooks: [
      { url: `${app.url}/new`, secret },
      { url: `${app.url}/other`, secret, events: ["message.deliverd", "verification.*"], streams: ["shipments"] },
    ],
  });
  const { ctx } = later;
  const { items, removed } = await listEndpoints(ctx);
  expect(removed).toMatchObject([{ pending: 3 }, { pending: 3 }]);
  expect(items.map(({ label }) => label)).toEqual([1, 2].map((place) => `${new URL(app.url).host} #${place}`));
  warnOfEndpoints(ctx);
  expect(world.logs.map(({ msg }) => msg).filter((line) => line.includes("webhooks."))).toEqual([
    expect.stringMatching(/webhooks.1.events has "message.deliverd".*Did you mean "message.delivered"/),
    expect.stringMatching(/webhooks.1.streams has "shipments".*Did you mean "shipment"/),
  ]);

  expect((await world.post(`/webhooks/endpoints/${kept.id}/move`, { to: unwanted.id })).body.code).toBe("wrong_state");
  expect(await moveBacklog(ctx, kept.id, { to: items[0].id })).toEqual({ moved: 3, left: 0 });
  expect((await world.post(`/webhooks/endpoints/${unwanted.id}/drop`)).body).toEqual({ dropped: 3 });
  await sendWebhooks(ctx.settings.webhooks[0])(ctx, world.limits());
  expect(app.requests.map(({ path }) => path)).toEqual(Array(3).fill("/new"));
  expect(await list("state=pending")).toEqual([]);
});
