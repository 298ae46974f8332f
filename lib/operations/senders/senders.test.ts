import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "@/lib/base/clock";
import { keepCounts } from "@/lib/operations/counts/keep";
import { loopNames, scheduledPasses } from "@/lib/runtime/passes";
import { readEnvironment } from "@/lib/settings/environment";
import { resolveSettings } from "@/lib/settings/settings";
import { watchedWorld } from "@/test/support/alerts";
import { asApp } from "@/test/support/apps";
import { dnsForTest } from "@/test/support/dns";

const KEY = generateKeyPairSync("rsa", { modulusLength: 1024 }).publicKey.export({ format: "der", type: "spki" });
const soundRecords = (domain) => ({
  [domain]: "v=spf1 -all",
  [`s1._domainkey.${domain}`]: `v=DKIM1; k=rsa; p=${KEY.toString("base64")}`,
  [`_dmarc.${domain}`]: "v=DMARC1; p=reject",
});

/** `zone.records` is what the local DNS server answers from, and null makes it refuse. */
async function sendersWorld({ settings = {}, ...options } = {}) {
  const zone = { records: soundRecords("shop.test") };
  const doctor = { every: "1h", dnsServers: [await dnsForTest(() => zone.records)] };
  const written = { from: "no-reply@shop.test", doctor, ...settings };
  const world = await watchedWorld({ fakes: { main: { type: "postmark" } }, settings: written, ...options });
  const runChecks = ({ ctx } = world) =>
    scheduledPasses(ctx.settings)
      .find(({ name }) => name === "senders")
      .run(ctx, world.limits());
  return {
    ...world,
    zone,
    runChecks,
    senders: async () => (await world.get("/senders")).body.items,
    async anHourLater() {
      world.clock.advance(HOUR);
      await runChecks();
      await world.watch();
    },
  };
}

const faultsOf = ({ findings }) =>
  findings.filter(({ level }) => level !== "ok").map(({ subject, check, level }) => `${subject} ${check} ${level}`);

async function settle(world) {
  await world.drain();
  world.clock.advance(10 * MINUTE);
  await world.reconcile();
}

test("it lists the domains of the settings and of a week's mail, with apps, findings and rates", async () => {
  const world = await sendersWorld({
    settings: { apps: { blog: { from: "hi@blog.test", senders: ["@blog.test", "a@news.test"] } } },
  });
  await world.sendMany(8);
  await world.send("invalid@example.com");
  await world.send("complaint@example.com");
  await world.send("malformed@example.com");
  await world.send("ann@example.com", { stream: "sign-in", from: "Door <door@Login.test>" });
  await world.send("bob@example.com", { from: "desk@help.test", cc: ["cy@example.com"] });
  await settle(world);
  const unchecked = { checkedAt: null, findings: [], providers: ["main"] };
  const listed = await world.senders();
  expect(listed.toSorted((a, b) => a.domain.localeCompare(b.domain))).toMatchObject([
    { domain: "blog.test", apps: ["blog"], sent: 0, bounceRate: 0, ...unchecked },
    { domain: "help.test", apps: ["default"], sent: 2 },
    { domain: "login.test", apps: ["default"], sent: 1 },
    { domain: "news.test", apps: ["blog"] },
    { domain: "shop.test", apps: ["default"], sent: 10, bounceRate: 0.1, complaintRate: 0.1, ...unchecked },
  ]);

  world.clock.advance(HOUR);
  await keepCounts(world.ctx, world.limits());
  const [shop, blog] = (await world.post("/senders/check")).body.items;
  expect(shop).toMatchObject({ sent: 10, bounceRate: 0.1, checkedAt: expect.any(String) });
  expect(faultsOf(shop)).toEqual([]);
  expect(faultsOf(blog)).toEqual(["blog.test spf warning", "blog.test dkim warning", "blog.test dmarc problem"]);

  world.clock.advance(7 * DAY);
  expect((await world.senders()).map(({ domain }) => domain)).toEqual(["shop.test", "blog.test", "news.test"]);
});

test("two processes check a domain once in each period, and none does while the checks are off or all is sandboxed", async () => {
  const world = await sendersWorld();
  const other = await world.openProcess();
  const both = async () =>
    (await Promise.all([world.runChecks(), world.runChecks(other)])).map(({ checked }) => checked).sort();
  expect(await both()).toEqual([0, 1]);
  world.clock.advance(HOUR - MINUTE);
  expect(await both()).toEqual([0, 0]);
  world.clock.advance(MINUTE);
  expect(await both()).toEqual([0, 1]);

  const off = await world.openProcess({ doctor: { every: "off" } });
  const sandboxed = resolveSettings({}, readEnvironment({}));
  for (const settings of [off.ctx.settings, sandboxed]) expect(loopNames(settings)).not.toContain("senders");
});

test("sender_setup: records that go raise one alert, and a lookup that fails neither raises nor ends it", async () => {
  const world = await sendersWorld({ settings: { apps: { blog: { from: "hi@never-set-up.test" } } } });
  await world.anHourLater();
  world.zone.records = null;
  await world.anHourLater();
  expect((await world.senders())[0].findings.filter(({ unanswered }) => unanswered)).toHaveLength(3);
  expect(world.heard()).toEqual([]);

  world.zone.records = {};
  await world.anHourLater();
  expect(await world.alerts()).toMatchObject([
    {
      rule: "sender_setup",
      subject: "shop.test",
      path: "/senders",
      summary: expect.stringMatching(/no SPF.*No DKIM.*no valid DMARC/),
    },
  ]);
  world.zone.records = null;
  await world.anHourLater();
  expect(world.heard()).toEqual(["sender_setup firing"]);

  world.zone.records = soundRecords("shop.test");
  await world.post("/senders/check");
  await world.watch();
  expect(world.heard()).toEqual(["sender_setup firing", "sender_setup resolved"]);
});

test("sender_setup: a provider that drops a domain raises it, and one that is down does not", async () => {
  const world = await sendersWorld({ fakes: { main: { type: "resend" } }, alerts: { disabled: ["reconciler_lag"] } });
  const answerDomains = (answer) =>
    world.fake.respondToReads(({ path }) => (path === "/domains?limit=100" ? answer : undefined));
  const verified = { status: 200, body: { data: [{ id: "domain-1", name: "shop.test", status: "verified" }] } };
  for (const answer of [verified, { status: 503, body: {} }]) {
    answerDomains(answer);
    await world.anHourLater();
  }
  expect(world.heard()).toEqual([]);
  answerDomains({ status: 200, body: { data: [] } });
  await world.anHourLater();
  expect(await world.alerts()).toMatchObject([
    { subject: "main", summary: expect.stringContaining("shop.test is not a verified") },
  ]);
  answerDomains(verified);
  await world.anHourLater();
  expect(world.heard()).toEqual(["sender_setup firing", "sender_setup resolved"]);
});

test("doctor checks each app's sender, and it and the page tell of one that a provider is refusing", async () => {
  const world = await sendersWorld({ settings: { apps: { blog: { from: "hi@blog.test" } } } });
  world.fake.respond(() => ({ kind: "unverified_sender" }));
  await (await asApp(world, "blog")).send("ann@example.com");
  await world.dispatch();
  const faults = faultsOf({ findings: (await world.get("/doctor")).body.items });
  expect(faults).toEqual(expect.arrayContaining(["blog.test dmarc problem", "main sender problem"]));
  expect((await world.senders()).map(faultsOf)).toEqual([[], ["main sender problem"]]);
});

const ONLY_REPUTATION = { disabled: ["suppression_surge", "terminal_failures", "reconciler_lag"] };

test("reputation: it warns at each level once enough is sent, names the source, and ends with the day", async () => {
  const world = await sendersWorld({
    settings: { apps: { blog: {} }, streams: { digest: {} } },
    alerts: { ...ONLY_REPUTATION, reputation: { minimum: 100 } },
  });
  const blog = await asApp(world, "blog");
  for (const name of ["invalid+1", "invalid+2"]) await blog.send(`${name}@example.com`, { stream: "digest" });
  await world.sendMany(97);
  await settle(world);
  await world.watch();
  expect(world.heard()).toEqual([]);

  await world.send("complaint@example.com");
  await settle(world);
  await world.watch();
  const [complaints, bounces] = (await world.alerts()).toSorted((a, b) => b.subject.localeCompare(a.subject));
  expect(bounces.summary).toMatch(
    /100 mails that main sent in the last day, 2 \(2%\) bounced.*stream digest of the app blog/,
  );
  expect(complaints.summary).toMatch(/1 \(1%\) were reported as spam.*stream shipment of the app default/);
  expect(await world.rowsBehind(`http://ledger.test${bounces.path}`)).toHaveLength(2);

  world.clock.advance(DAY);
  await world.live(MINUTE);
  expect(await world.alerts("state=firing")).toEqual([]);
});

test("reputation: the largest source is not blamed for what all suffer", async () => {
  const world = await sendersWorld({
    settings: { apps: { blog: {} } },
    alerts: { ...ONLY_REPUTATION, reputation: { minimum: 10 } },
  });
  await world.sendMany(2, "invalid+");
  await world.sendMany(8);
  const blog = await asApp(world, "blog");
  for (const name of ["invalid", "ann", "bob", "cy", "di"]) await blog.send(`${name}@example.org`);
  await settle(world);
  await world.watch();
  expect((await world.alerts())[0].summary).toContain("No one app, stream or template");
});

test("reputation: SES's own review raises it at the first check, whatever the counts", async () => {
  const world = await sendersWorld({ fakes: { main: { type: "ses" } }, alerts: ONLY_REPUTATION });
  const probation = { status: 200, body: { EnforcementStatus: "PROBATION" } };
  world.fake.respondToReads(({ path }) => (path === "/v2/email/account" ? probation : undefined));
  await world.anHourLater();
  expect(await world.alerts()).toMatchObject([
    { rule: "reputation", summary: expect.stringContaining("under review") },
  ]);
});
