import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { connect } from "node:tls";
import { createTransport } from "nodemailer";
import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { startPgBouncer } from "@/bench/chaos/pgbouncer";
import { startFake } from "@/lib/providers/fake/server";
import { freePort } from "@/scripts/postgres.js";
import { databaseForTest, testSecret } from "@/test/support/database";
import { EVENTUALLY, folderForTest, launch, launchServer, ROOT } from "@/test/support/processes";
import { withoutRealDns } from "@/test/support/spawn";
import { API_KEY } from "@/test/support/world";

const RELOADS = 50;

async function fakeForTest(type) {
  const fake = await startFake({ type, latencyMs: 20 });
  onTestFinished(() => fake.close());
  return fake;
}

const writeSettings = (folder, settings) =>
  writeFileSync(path.join(folder, "sendledger.yaml"), JSON.stringify(withoutRealDns(settings)));

const pidOf = (id) => Number(id.split(":").at(-2));

test("two processes take fifty reloads while mail arrives by JSON and SMTP, and send each mail once", {
  timeout: 300_000,
}, async () => {
  // None deduplicates, so a repeat would show as a second mail.
  const fakes = await Promise.all(["postmark", "mailgun", "smtp"].map(fakeForTest));
  const [databaseUrl, cwd, smtpPort] = [await databaseForTest(), folderForTest(), await freePort()];
  const settingsAt = (step) => ({
    from: "shop@example.com",
    providers: {
      main: { ...fakes[step % 2].settings, concurrency: 8 + (step % 5) },
      ...(step % 3 > 0 && { relay: fakes[2].settings }),
    },
    streams: {
      shipment: { providers: step % 3 === 1 ? ["relay", "main"] : ["main"], retry: { attempts: 6 + step } },
      ...(step % 4 < 2 && { digest: {} }),
    },
    apps: step % 5 < 3 ? { blog: {} } : {},
    alerts: { engineStalledFor: "2s" },
  });
  writeSettings(cwd, settingsAt(0));
  const env = { DATABASE_URL: databaseUrl, SENDLEDGER_SECRET: testSecret() };
  const pooled = `${await startPgBouncer(databaseUrl, onTestFinished)}?pgbouncer=true`;
  const servers = [
    await launchServer(["serve"], { cwd, env: { ...env, SENDLEDGER_SMTP_PORT: `${smtpPort}` } }),
    await launchServer(["serve"], { cwd, env: { ...env, DATABASE_URL: pooled } }),
  ];
  const views = () => Promise.all(servers.map(async ({ call }) => (await call("GET", "/settings")).body));
  const pids = (await views()).map(({ process }) => pidOf(process));
  const blogKey = (await servers[0].call("POST", "/api-keys", { name: "Blog", scopes: ["send"], app: "blog" })).body
    .key;

  const [taken, failures] = [[], []];
  let [isFlowing, count] = [true, 0];
  async function keepSending(send, { mustSucceed }) {
    while (isFlowing) {
      const to = `person${++count}@example.com`;
      const fault = await send(to).catch(String);
      if (!fault) taken.push(to);
      else if (mustSucceed || !/^(422|403)$/.test(fault)) failures.push(fault);
    }
  }
  const byJson =
    (server, stream, key = API_KEY) =>
    async (to) => {
      const mail = { stream, to, subject: "Shipped", text: "Soon." };
      const { status } = await server.call("POST", "/messages", mail, {
        "idempotency-key": to,
        authorization: `Bearer ${key}`,
      });
      return status === 202 ? null : String(status);
    };
  const smtp = createTransport({
    host: "127.0.0.1",
    port: smtpPort,
    auth: { user: "shipment", pass: API_KEY },
    pool: true,
    maxConnections: 1,
    maxMessages: Infinity,
    maxRequeues: 0,
  });
  onTestFinished(() => smtp.close());
  const bySmtp = (to) =>
    smtp.sendMail({ from: "shop@example.com", to, subject: "Shipped", text: "Soon." }).then(() => null);
  const traffic = Promise.all([
    keepSending(bySmtp, { mustSucceed: true }),
    keepSending(byJson(servers[0], "shipment"), { mustSucceed: true }),
    keepSending(byJson(servers[1], "shipment"), { mustSucceed: true }),
    keepSending(byJson(servers[0], "digest"), { mustSucceed: false }),
    keepSending(byJson(servers[1], "shipment", blogKey), { mustSucceed: false }),
  ]);

  // From the ledger, since asking a process for its settings would make it look for a reload.
  const sql = postgres(databaseUrl, { max: 1 });
  onTestFinished(() => sql.end());
  const standings = () => sql`select digest, error from processes`;
  const openFiles = () => pids.map((pid) => readdirSync(`/proc/${pid}/fd`).length);
  let early = [];
  for (let step = 1; step <= RELOADS; step++) {
    const asked = step % 2;
    if (step % 6 === 0) {
      writeSettings(cwd, { ...settingsAt(step), streams: { shipment: { providers: ["absent"] } } });
      expect((await servers[asked].call("POST", "/settings/reload")).status).toBe(422);
      continue;
    }
    const before = (await standings()).map(({ digest }) => digest);
    writeSettings(cwd, settingsAt(step));
    if (step % 5 === 0) process.kill(pids[asked], "SIGHUP");
    else expect((await servers[asked].call("POST", "/settings/reload")).status).toBe(200);
    const haveMoved = async () => (await standings()).filter(({ digest, error }) => !before.includes(digest) && !error);
    await expect.poll(haveMoved, EVENTUALLY).toHaveLength(2);
    if (step === 14) early = openFiles();
  }
  isFlowing = false;
  await traffic;
  expect(failures).toEqual([]);
  expect(new Set((await standings()).map(({ digest }) => digest)).size).toBe(1);

  const open = () => sql`select from deliveries where state in ('pending_delivery', 'sending')`;
  await expect.poll(open, EVENTUALLY).toHaveLength(0);
  const unsent = await sql`select reason from deliveries where state not in ('accepted', 'delivered')`;
  expect(unsent.filter(({ reason }) => reason !== "unroutable")).toEqual([]);
  expect(await sql`select from attempts where outcome is distinct from 'accepted'`).toHaveLength(0);
  const arrived = fakes.flatMap(({ mailbox }) => mailbox.map(({ to }) => to));
  expect([new Set(arrived).size, arrived.length + unsent.length]).toEqual([arrived.length, taken.length]);
  expect(fakes.map(({ mailbox }) => mailbox.length > 0)).toEqual([true, true, true]);
  // A reload that left one connection open would have left thirty by now.
  await expect.poll(() => Math.max(...openFiles().map((files, at) => files - early[at])), EVENTUALLY).toBeLessThan(20);
  for (const server of servers) expect((await server.stop()).code).toBe(0);
  expect(await standings()).toHaveLength(0);
});

test("a worker reloads on SIGHUP, and a server that cron routes drive follows it", async () => {
  const [fake, cwd] = [await fakeForTest("postmark"), folderForTest()];
  const settings = { from: "shop@example.com", providers: { main: fake.settings } };
  const env = {
    DATABASE_URL: await databaseForTest(),
    SENDLEDGER_SECRET: testSecret(),
    SENDLEDGER_URL: "http://ledger.test",
  };
  const worker = launch(["worker"], { cwd, env, settings });
  await worker.printed(/worker started/);
  const cron = {
    DATABASE_URL: env.DATABASE_URL,
    SENDLEDGER_SECRET: testSecret(),
    SENDLEDGER_WORKER: "off",
    CRON_SECRET: "a-cron-secret",
    SENDLEDGER_PACKAGE_ROOT: ROOT,
    NEXT_TELEMETRY_DISABLED: "1",
  };
  const server = await launchServer(["start", ROOT, "--hostname", "127.0.0.1"], {
    cwd,
    env: cron,
    bin: path.join(ROOT, "node_modules/next/dist/bin/next"),
  });
  await server.printed(/Sendledger is at/);
  const { process: own, processes } = (await server.call("GET", "/settings")).body;
  expect(processes.map(({ digest }) => digest)).toEqual(Array(2).fill(processes[0].digest));

  writeSettings(cwd, { ...settings, streams: { digest: {} } });
  process.kill(pidOf(processes.find(({ id }) => id !== own).id), "SIGHUP");
  await worker.printed(/settings reloaded/);
  const mail = { stream: "digest", to: "ann@example.com", subject: "News", text: "News." };
  const post = async () => (await server.call("POST", "/messages", mail, { "idempotency-key": "one" })).status;
  await expect.poll(post, EVENTUALLY).toBe(202);
  expect((await server.call("GET", "/audit?action=settings.reload")).body.items).toMatchObject([
    { actorName: "SIGHUP" },
  ]);
});

function writeCertificate(folder, name) {
  const flags = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name} -keyout tls.key -out tls.crt`;
  execFileSync("openssl", flags.split(" "), { cwd: folder, stdio: "pipe" });
}

const nameServedAt = (port) =>
  new Promise((resolve, reject) => {
    const socket = connect({ host: "127.0.0.1", port, rejectUnauthorized: false }, () => {
      resolve(socket.getPeerCertificate().subject.CN);
      socket.destroy();
    }).on("error", reject);
  });

test("the command rotates a mounted key, reads .env again and renews SMTP's certificate, or refuses them all", async () => {
  const [fake, cwd, port, tlsPort] = [
    await fakeForTest("postmark"),
    folderForTest(),
    await freePort(),
    await freePort(),
  ];
  const write = (name, text) => writeFileSync(path.join(cwd, name), text);
  write("key", "a-revoked-key\n");
  write(".env", "SENDER=old@example.com");
  writeCertificate(cwd, "first");
  const settings = {
    from: `\${SENDER}`,
    providers: { main: { ...fake.settings, apiKey: `\${file:key}` } },
    smtp: { port, tlsPort, tls: { cert: "tls.crt", key: "tls.key" } },
  };
  const server = await launchServer(["serve"], { cwd, settings });
  const command = (...args) =>
    launch(args, { env: { SENDLEDGER_URL: server.url, SENDLEDGER_API_KEY: API_KEY } }).closed;

  write("key", `${fake.settings.apiKey}\n`);
  write(".env", "SENDER=new@example.com\nDATABASE_POOL_SIZE=9");
  write("tls.crt", "Half a certificate");
  expect(await command("reload")).toEqual({ code: 2, output: expect.stringContaining("smtp.tls must name") });
  writeCertificate(cwd, "second");
  const { output } = await command("reload", "--dry-run");
  expect(output).toMatch(
    /from: old@example.com → new@example.com\nproviders.main.apiKey: changed\nsmtp.tls.certificate: .*\n.*DATABASE_POOL_SIZE\nNothing was applied/,
  );
  expect(await nameServedAt(tlsPort)).toBe("first");

  expect((await command("reload")).code).toBe(0);
  expect(await nameServedAt(tlsPort)).toBe("second");
  const mail = { stream: "shipment", to: "ann@example.com", subject: "Shipped", text: "Soon." };
  await server.call("POST", "/messages", mail, { "idempotency-key": "one" });
  await expect.poll(() => fake.mailbox, EVENTUALLY).toMatchObject([{ from: "new@example.com" }]);
});
