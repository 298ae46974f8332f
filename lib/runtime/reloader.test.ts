import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { asApp } from "@/test/support/apps";
import { keyWith } from "@/test/support/people";
import { EVENTUALLY } from "@/test/support/processes";
import { worldForTest } from "@/test/support/world";

const ANN = "ann@example.com";
const HOOK = { url: "http://127.0.0.1:9/hooks/a-private-path", secret: `whsec_${btoa("a secret for tests only")}` };

async function reload(world, written, body = {}) {
  world.rewrite(written);
  return world.post("/settings/reload", body);
}

const auditsOf = async (world) => (await world.get("/audit?action=settings.reload")).body.items.reverse();

test("a dry run says what would change, and a reload changes it and audits it, with no secret shown", async () => {
  const world = await worldForTest({
    fakes: { main: {}, relay: { type: "smtp" } },
    settings: { providers: { relay: null } },
  });
  const relayUrl = world.fakes.relay.settings.url.replace(/\/\/(.*@)?/, "//ann:a-relays-password@");
  const written = {
    providers: { main: { apiKey: "a-second-key", ratePerSecond: 5 }, relay: { url: relayUrl } },
    streams: { shipment: { retry: { cap: "16s" } }, digest: {} },
    webhooks: [HOOK],
    alerts: { channels: [{ type: "slack", url: HOOK.url }] },
    recipients: { allow: [ANN] },
  };
  const dry = await reload(world, written, { dryRun: true });
  expect(dry.body.changes).toEqual(
    expect.arrayContaining([
      { path: "providers.main.apiKey", from: "(hidden)", to: "(hidden)" },
      { path: "providers.main.ratePerSecond", from: null, to: 5 },
      { path: "providers.relay", from: null, to: expect.objectContaining({ type: "smtp" }) },
      { path: "streams.shipment.retry.cap", from: "5m", to: "16s" },
      { path: "streams.digest", from: null, to: expect.objectContaining({ lifetime: "1d" }) },
    ]),
  );
  await expect(world.send(ANN, { stream: "digest" })).rejects.toThrow("422");
  expect(await auditsOf(world)).toEqual([]);

  expect((await world.post("/settings/reload")).body).toEqual(dry.body);
  await world.send(ANN, { stream: "digest" });
  const [view, audits] = [(await world.get("/settings")).body, await auditsOf(world)];
  expect(view.settings.streams.shipment.retry.cap).toBe("16s");
  expect(audits).toHaveLength(1);
  expect(audits[0].detail.changes).toEqual(
    expect.arrayContaining([
      "providers.main.apiKey: changed",
      "streams.shipment.retry.cap: 5m → 16s",
      "streams.digest: added",
    ]),
  );
  expect(audits[0].detail.changes.join()).not.toMatch(/[{"]/);
  expect(audits[0].detail.added).toContain("streams.digest.lifetime: 1d");
  const told = JSON.stringify([dry.body, view, audits, world.logs]);
  for (const secret of [
    "a-second-key",
    world.fake.settings.apiKey,
    "a-relays-password",
    "a-private-path",
    HOOK.secret,
    "an-api-key-for",
    "u0000",
  ])
    expect(told).not.toContain(secret);
  expect(JSON.stringify(audits)).not.toContain(ANN);
  expect((await (await keyWith(world, "read")).call("GET", "/settings")).status).toBe(403);
});

test("wrong files change nothing, and are told until they are mended", async () => {
  const world = await worldForTest();
  const { ctx } = world.runtime;
  for (const [written, fault] of [
    [{ streams: { digest: {}, shipment: { providers: ["mian"] } } }, "mian"],
    [{ streams: { digest: { unsubscribe: true } } }, "custom headers"],
  ]) {
    const { status, body } = await reload(world, written);
    expect([status, body.code]).toEqual([422, "invalid_settings"]);
    expect(body.detail).toContain(fault);
    expect((await world.get("/settings")).body.processes).toMatchObject([{ error: body.detail }]);
  }
  expect(world.runtime.ctx).toBe(ctx);
  expect(await auditsOf(world)).toEqual([]);
  await reload(world, {});
  expect((await world.get("/settings")).body.processes).toMatchObject([{ error: null }]);
});

test("files that have lost their provider do not give real mail to the sandbox", async () => {
  const world = await worldForTest({ embedded: true });
  expect((await reload(world, { providers: { main: null } })).body.detail).toContain("names no provider");
});

test("what only a restart can change is named each time, and the rest is applied", async () => {
  const world = await worldForTest({ settings: { smtp: { host: "0.0.0.0" } } });
  const { secret } = world.ctx.settings.environment;
  Object.assign(world.env, {
    PORT: "4000",
    SENDLEDGER_SECRET: "s".repeat(32),
    AWS_PROFILE: "other",
    SENDLEDGER_LOG_LEVEL: "warn",
  });
  const written = { smtp: { host: "127.0.0.1", maxConnections: 7 } };
  const needsRestart = ["PORT", "SENDLEDGER_SECRET", "AWS_PROFILE", "smtp.host"];
  const { body } = await reload(world, written);
  expect(body.changes.map(({ path }) => path)).toEqual(["smtp.maxConnections", "SENDLEDGER_LOG_LEVEL"]);
  expect(body.needsRestart).toEqual(needsRestart);
  const { settings, log } = world.runtime.ctx;
  expect(settings).toMatchObject({
    environment: { port: 3000, secret },
    smtp: { host: "0.0.0.0", allowPlain: false, maxConnections: 7 },
  });
  expect(log.level).toBe("warn");
  expect((await reload(world, written)).body).toMatchObject({ changes: [], needsRestart });
});

test("the others follow only when asked, each from its own files, and one whose files are wrong keeps what it has", async () => {
  const world = await worldForTest();
  const [sound, broken] = [await world.openProcess(), await world.openProcess()];
  const follow = () => Promise.all([sound, broken].map(({ reloader }) => reloader.follow()));
  const standings = async () => {
    const { process, processes } = (await world.get("/settings")).body;
    const find = (id) => processes.find((one) => one.id === id);
    return [sound, broken].map(({ reloader }) => {
      const other = find(reloader.process);
      return other && [other.digest === find(process).digest, other.error !== null];
    });
  };
  await follow();
  const written = { streams: { digest: {} } };
  world.rewrite(written, sound);
  world.rewrite({ streams: { digest: { priority: "high" } } }, broken);
  await follow();
  expect(await standings()).toEqual([
    [true, false],
    [true, false],
  ]);

  await reload(world, written);
  await follow();
  expect([sound, broken].map(({ ctx }) => "digest" in ctx.settings.streams)).toEqual([true, false]);
  expect(await standings()).toEqual([
    [true, false],
    [false, true],
  ]);
  expect(await auditsOf(world)).toHaveLength(1);

  world.clock.advance(MINUTE);
  await sound.reloader.follow();
  expect(await standings()).toEqual([[true, false], undefined]);
});

test("a start under other settings is audited as a reload is, and one under the same is not", async () => {
  const world = await worldForTest();
  await world.runtime.reloader.follow();
  await (await world.openProcess()).reloader.follow();
  expect(await auditsOf(world)).toEqual([]);
  await (await world.openProcess({ retention: { records: "30d" } })).reloader.follow();
  expect(await auditsOf(world)).toMatchObject([
    { actorKind: "system", detail: { atStart: true, changes: ["retention.records: 90d → 30d"] } },
  ]);
});

test.for(["reload", "start"])("a changed key ends a hold with a probe at once, after a %s", async (how) => {
  const world = await worldForTest({ settings: { providers: { main: { apiKey: "a-revoked-key" } } } });
  await world.runtime.reloader.follow();
  await world.sendMany(20);
  await world.drain(2 * MINUTE);
  await world.dispatch();
  const isHeld = async () => (await world.get("/troubles")).body.items.some(({ kind }) => kind === "credentials");
  expect(await isHeld()).toBe(true);

  const runtime = how === "start" ? await world.openProcess({}) : world.runtime;
  await (how === "start" ? runtime.reloader.follow() : reload(world, {}));
  await runtime.dispatcher.pass({ until: world.clock.now() });
  expect([world.fake.mailbox.length > 0, await isHeld()]).toEqual([true, false]);
});

test.for([
  ["a new key is not repeated, and waits for evidence", { apiKey: "another-accounts-key" }, false, "unconfirmed", 1],
  [
    "a new key is not repeated, though it is from before this release",
    { apiKey: "another-accounts-key" },
    true,
    "unconfirmed",
    1,
  ],
  ["a new rate is repeated", { ratePerSecond: 9 }, false, "accepted", 2],
  ["a new rate is repeated, though it is from before this release", { ratePerSecond: 9 }, true, "accepted", 2],
])("a request in doubt that meets %s", async ([, main, isOld, state, requests]) => {
  const world = await worldForTest();
  world.fake.script(ANN, [{ kind: "lose_reply", sent: true }]);
  const { id } = await world.send(ANN);
  await world.dispatch();
  if (isOld) await world.rows("update deliveries set credential = null");
  const { body } = await reload(world, { providers: { main } });
  expect(body.warnings).toEqual(main.apiKey ? [expect.stringContaining("main has 1 mail in doubt")] : []);
  await world.drain();
  const message = await world.message(id);
  expect([message.state, message.attemptCount, world.fake.mailbox.length]).toEqual([state, requests, 1]);
  if (main.apiKey) expect((await world.post(`/messages/${id}/retry`)).body.code).toBe("duplicate_risk");
});

test("a dry run counts the mail that it would strand, which comes back with its stream and its app", async () => {
  const whole = { streams: { digest: {} }, apps: { blog: {} } };
  const world = await worldForTest({ settings: whole });
  await world.sendMany(2, "reader", { stream: "digest" });
  await (await asApp(world, "blog")).send(ANN);
  const { body } = await reload(world, {}, { dryRun: true });
  expect(body.strands).toEqual([
    { path: "streams.digest", waiting: 2 },
    { path: "apps.blog", waiting: 1 },
  ]);
  expect(body.warnings[0]).toContain("Removing streams.digest strands 2 waiting mails");

  await reload(world, {});
  world.clock.advance(3 * MINUTE);
  await world.dispatch();
  expect(await world.rows("select reason from deliveries")).toEqual(Array(3).fill({ reason: "unroutable" }));
  await reload(world, whole);
  await world.dispatch();
  expect(await world.states()).toEqual({ accepted: 3 });
});

test("a request in flight ends at the provider that a reload removes, and is in no doubt", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "postmark", latencyMs: 300 }, next: {} },
    settings: { providers: { next: null } },
  });
  const { id } = await world.send(ANN);
  const sending = world.runtime.track(world.dispatch());
  await expect.poll(world.states, EVENTUALLY).not.toEqual({ pending_delivery: 1 });
  await reload(world, { providers: { main: null } });
  await sending;
  expect(await world.message(id)).toMatchObject({ state: "accepted", provider: "main", inDoubt: false });
  await world.send("bob@example.com");
  await world.dispatch();
  expect([world.fakes.main.mailbox.length, world.fakes.next.mailbox.length]).toEqual([1, 1]);
});

test("a provider that stays as it was keeps its connections, and the sandbox its inbox", async () => {
  const sandboxed = { providers: { main: { type: "sandbox", baseUrl: undefined } } };
  const world = await worldForTest({ fakes: { main: { type: "sandbox" } }, settings: sandboxed });
  await world.send(ANN);
  await world.dispatch();
  await reload(world, { ...sandboxed, streams: { digest: {} } });
  expect(world.runtime.ctx.providers.get("main")).toBe(world.ctx.providers.get("main"));
  await reload(world, { providers: { main: { ...sandboxed.providers.main, concurrency: 4 } } });
  expect((await world.get("/sandbox/inbox")).body.items).toHaveLength(1);
});

test("nothing holds on to the settings or the providers that reloads have replaced", async () => {
  const world = await worldForTest();
  const replaced = [];
  const weakly = ({ settings, providers }) => [new WeakRef(settings), new WeakRef(providers.get("main"))];
  for (let concurrency = 1; concurrency <= 10; concurrency++) {
    await reload(world, { providers: { main: { concurrency } } });
    await world.send(`person${concurrency}@example.com`);
    await world.dispatch();
    replaced.push(...weakly(world.runtime.ctx));
  }
  await reload(world, {});
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const kept = () => {
    collect();
    return replaced.filter((reference) => reference.deref()).length;
  };
  await expect.poll(kept, EVENTUALLY).toBe(0);
});
