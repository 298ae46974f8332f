import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { REAL_PROVIDER_TYPES } from "@/lib/settings/providers";
import { dnsForTest } from "@/test/support/dns";
import { ANN, providerForTest } from "@/test/support/provider";
import { worldForTest } from "@/test/support/world";
import { sendTest } from "./send-test";

const findings = async (world) => (await world.get("/doctor")).body.items;
const finding = async (world, name) => (await findings(world)).find(({ check }) => check === name);

test("it checks each provider and each sender's domain, gives a fix for each fault, and sends no mail", async () => {
  const world = await worldForTest({
    fakes: { main: { type: "postmark" }, relay: { type: "smtp" } },
    settings: {
      from: "no-reply@shop.test",
      providers: { main: { apiKey: "a-revoked-token" } },
      streams: { shipment: { from: "parcels@example.com" } },
      doctor: { dnsServers: [await dnsForTest({ "shop.test": "v=spf1 -all" })] },
    },
  });
  const all = await findings(world);
  expect(all.map(({ subject, check, level }) => `${subject} ${check} ${level}`).slice(0, -2)).toEqual([
    "main credentials problem",
    "main polling ok",
    "relay credentials ok",
    "relay encryption warning",
    "relay polling warning",
    "shop.test spf ok",
    "shop.test dkim warning",
    "shop.test dmarc problem",
    "example.com sender problem",
  ]);
  expect(all.filter(({ level, fix }) => (level === "ok") !== (fix === null))).toEqual([]);
  expect(JSON.stringify(all)).not.toContain("a-revoked-token");
  expect([world.fakes.main.requests, world.fakes.relay.requests]).toEqual([[], []]);
});

test("it compares this machine's clock with the database's", async () => {
  const world = await worldForTest();
  for (const [offsetMs, level] of [
    [0, "ok"],
    [MINUTE, "problem"],
    [-MINUTE, "problem"],
  ]) {
    world.clock.now = () => Date.now() + offsetMs;
    expect(await finding(world, "clock")).toMatchObject({ level });
  }
});

test("it says when polling cannot keep up with the last hour's traffic, and what rate would", async () => {
  const world = await worldForTest({ settings: { reconciler: { requestsPerSecond: 0.01 } } });
  await world.sendMany(18);
  await world.dispatch();
  expect((await finding(world, "polling")).level).toBe("ok");
  await world.sendMany(1, "more");
  await world.dispatch();
  expect(await finding(world, "polling")).toMatchObject({
    level: "warning",
    summary: "Polling can follow about 18 messages an hour, and the last hour had 19.",
    fix: expect.stringContaining("requestsPerSecond to 1"),
  });
});

test.each([
  ["postmark", "/server", { TrackOpens: true }, "tracking", /open tracking off/],
  ["resend", "/domains/domain-1", { click_tracking: true, open_tracking: false }, "tracking", /tracking off/],
  ["resend", "/domains?limit=100", { data: [] }, "sender", /verify/],
  ["sendgrid", "/v3/scopes", { scopes: ["stats.read"] }, "credentials", /Mail Send/],
  ["mailgun", "/v4/domains/mg.example.com", { domain: { state: "unverified" } }, "credentials", /Verify/],
  ["ses", "/v2/email/account", { ProductionAccessEnabled: false }, "account", /production access/],
  [
    "infrai",
    "/v1/discovery/email.send",
    { data: { params: ["to", "from", "subject", "html", "body", "attachments"].map((name) => ({ name })) } },
    "contract",
    /textField: body/,
  ],
])("%s answering %s with %j gives a finding on %s", async (type, path, body, check, fix) => {
  const { fake, provider } = await providerForTest(type);
  const fault = expect.objectContaining({ check, fix: expect.stringMatching(fix) });
  expect(await provider.diagnose(ANN)).not.toContainEqual(fault);
  fake.respondToReads((read) => (read.path === path ? { status: 200, body } : undefined));
  expect(await provider.diagnose(ANN)).toContainEqual(fault);
});

test("a test message is sent once through any provider, and followed as far as it can be", async () => {
  const world = await worldForTest({ fakes: Object.fromEntries(REAL_PROVIDER_TYPES.map((type) => [type, { type }])) });
  for (const [name, provider] of world.ctx.providers) {
    const levelsFor = async (local) => {
      const levels = [];
      for await (const { level } of sendTest(world.ctx, provider, `${local}@example.com`, MINUTE)) levels.push(level);
      return levels.join(" ");
    };
    const locals = ["ann", "invalid", "silent", "malformed", "throttled"];
    const found = [];
    for (const local of locals) found.push(await levelsFor(local));
    const followed = name === "smtp" ? ["ok warning", "problem"] : ["ok ok", "ok problem"];
    expect(found, name).toEqual([...followed, "ok warning", "problem", "problem"]);
    expect(world.fakes[name].requests).toHaveLength(locals.length);
  }
  // Following took nothing out of the queue that the reconciler reads.
  world.clock.advance(MINUTE);
  await world.reconcile();
  expect(await world.rows("select 1 from events where provider = 'ses'")).toHaveLength(4);
});
