import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startFake } from "@/lib/providers/fake/server";
import { freePort } from "../../scripts/postgres.js";
import { testSecret } from "../support/database";
import { dnsForTest } from "../support/dns";
import { folderForTest, launch } from "../support/processes";
import { worldForTest } from "../support/world";

const absentLedger = async () => ({
  DATABASE_URL: `postgres://ledger:hunter2-hunter2@127.0.0.1:${await freePort()}/ledger`,
  SENDLEDGER_SECRET: testSecret(),
  SENDLEDGER_URL: "http://ledger.test",
});

async function settingsWithFake() {
  const fake = await startFake({ type: "postmark" });
  onTestFinished(() => fake.close());
  return { fake, settings: { from: "no-reply@shop.test", providers: { main: fake.settings } } };
}

test("evaluate passes all seven and prints only JSON, without the user's ledger or provider", async () => {
  const [cwd, { fake, settings }] = [folderForTest(), await settingsWithFake()];
  const { code, output } = await launch(["evaluate", "--json"], { cwd, settings, env: await absentLedger() }).closed;
  const legOf = (provider) => ({
    provider,
    messages: 33,
    requests: 50,
    rules: [1, 2, 3, 4, 5, 6, 7, 8].map((rule) => ({
      rule,
      result: rule === 1 && ["ses", "postmark", "smtp"].includes(provider) ? "n/a" : "pass",
    })),
  });
  expect(JSON.parse(output)).toEqual({
    legs: ["infrai", "ses", "sendgrid", "mailgun", "postmark", "resend", "smtp"].map(legOf),
  });
  expect([code, fake.requests, fake.reads, readdirSync(cwd)]).toEqual([0, [], [], ["sendledger.yaml"]]);
});

test("evaluate exits 1 under a policy that never retries, and 2 on wrong usage", async () => {
  const settings = { streams: { shipment: { retry: { attempts: 1 } } } };
  const { code, output } = await launch(["evaluate", "--provider", "mailgun"], { settings }).closed;
  expect(code).toBe(1);
  expect(output).toMatch(/Fakes answered.*\nmailgun +33 +33 +FAIL +FAIL +n\/a +pass.*seconds-1 was not tried again/s);
  for (const wrong of [
    ["--provider", "pigeon"],
    ["--stream", "shipmnt"],
    ["--recorded", "absent.json"],
  ]) {
    expect((await launch(["evaluate", ...wrong]).closed).code).toBe(2);
  }
});

test("record writes a file that evaluate replays under another policy", async () => {
  const [world, cwd] = [await worldForTest(), folderForTest()];
  world.clock.advance(Date.now() - world.clock.now());
  const { id } = await world.send("flaky@example.com");
  await world.drain();
  const env = { ...(await absentLedger()), DATABASE_URL: world.databaseUrl };
  const settings = {
    from: "no-reply@example.com",
    providers: { main: world.fake.settings },
    streams: { shipment: { retry: { attempts: 2 } } },
  };
  expect((await launch(["record", "replies.json"], { cwd, env, settings }).closed).code).toBe(0);
  const { code, output } = await launch(["evaluate", "--recorded", "replies.json"], { cwd, env }).closed;
  expect(output).toMatch(
    new RegExp(`${id} +shipment +2 .* review \\(attempts_exhausted\\) +was accepted at attempt 3`),
  );
  expect([code, world.fake.requests.length]).toEqual([0, 3]);
});

test("doctor follows a test message, and exits 1 only on a problem, such as a database that is away", async () => {
  const { fake, settings } = await settingsWithFake();
  settings.doctor = { dnsServers: [await dnsForTest({ "_dmarc.shop.test": "v=DMARC1; p=none" })] };
  const env = { SENDLEDGER_URL: "http://ledger.test" };
  const sound = await launch(["doctor", "--send-to", "ann@example.com", "--wait", "10ms"], { settings, env }).closed;
  expect(sound).toMatchObject({ code: 0, output: expect.stringMatching(/dkim: No DKIM.*It was delivered/s) });
  expect(fake.mailbox).toMatchObject([{ to: "ann@example.com", from: "no-reply@shop.test" }]);

  const { code, output } = await launch(["doctor"], { settings, env: await absentLedger() }).closed;
  expect(output).toMatch(/ok +main, credentials.*FAIL ledger, database: Postgres does not answer/s);
  expect(output).not.toContain("hunter2");
  expect([code, fake.requests.length]).toEqual([1, 1]);
  expect((await launch(["doctor", "--send-to", "ann"], { settings, env }).closed).code).toBe(2);
});
