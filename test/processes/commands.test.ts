import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import path from "node:path";
import { Readable } from "node:stream";
import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { startFake } from "@/lib/providers/fake/server";
import { databaseForTest, testSecret } from "../support/database";
import { EVENTUALLY, folderForTest, launch, launchServer, ROOT } from "../support/processes";
import { API_KEY } from "../support/world";

const NOTICE = { stream: "shipment", to: "ann@example.com", subject: "Shipped", text: "On its way." };
const run = (args, options?) => launch(args, options).closed;
const post = async (server) => (await server.call("POST", "/messages", NOTICE, { "idempotency-key": "one" })).body;

test("the embedded ledger refuses a second process, survives kill -9, and moves by backup and restore", async () => {
  const cwd = folderForTest();
  const server = await launchServer(["serve", "--no-worker"], { cwd });
  const { id } = await post(server);
  expect(await run(["serve"], { cwd })).toMatchObject({
    code: 1,
    output: expect.stringContaining("in use by another Sendledger process"),
  });
  await server.stop("SIGKILL");

  const oldSecret = readFileSync(path.join(cwd, "data/secret"), "utf8");
  expect((await run(["rotate-secret"], { cwd })).code).toBe(0);
  expect(readFileSync(path.join(cwd, "data/secret"), "utf8")).not.toBe(oldSecret);
  expect((await run(["backup", "ledger.backup"], { cwd })).code).toBe(0);

  const elsewhere = { cwd: folderForTest() };
  copyFileSync(path.join(cwd, "ledger.backup"), path.join(elsewhere.cwd, "ledger.backup"));
  expect(await run(["restore", "ledger.backup"], elsewhere)).toMatchObject({
    code: 2,
    output: expect.stringContaining("needs the secret"),
  });
  writeFileSync(path.join(elsewhere.cwd, ".env"), `SENDLEDGER_SECRET=${readFileSync(path.join(cwd, "data/secret"))}\n`);
  expect(await run(["restore", "ledger.backup"], elsewhere)).toMatchObject({
    code: 0,
    output: expect.stringContaining("1 waiting message is in doubt"),
  });
  expect(await post(await launchServer(["serve"], elsewhere))).toMatchObject({ id, inDoubt: true, attemptCount: 0 });
});

test("over a real socket, an endless or deeply nested body is refused while it is still being sent", async () => {
  const server = await launchServer(["serve", "--no-worker"], {
    env: { DATABASE_URL: await databaseForTest(), SENDLEDGER_SECRET: testSecret() },
    settings: { providers: { main: { type: "sandbox" } } },
  });
  for (const [filler, status] of [
    [" ", 413],
    ["[", 400],
  ]) {
    const headers = { authorization: `Bearer ${API_KEY}`, "idempotency-key": "endless" };
    const upload = request(`${server.url}/api/v1/messages`, { method: "POST", headers }).on("error", () => undefined);
    new Readable({
      read() {
        // While the server reads as fast as this writes, a push at once would leave no turn in which to see the answer.
        setImmediate(() => this.push(Buffer.alloc(65_536, filler)));
      },
    }).pipe(upload);
    const [answer] = await once(upload, "response");
    upload.destroy();
    expect(answer.statusCode).toBe(status);
  }
  expect(await post(server)).toMatchObject({ state: "pending_delivery" });
});

test("a wrong secret or a newer schema refuses to start, and a rotated secret opens the ledger", async () => {
  const DATABASE_URL = await databaseForTest();
  const next = "n".repeat(32);
  const under = (secret, extra = {}) => ({
    env: { DATABASE_URL, SENDLEDGER_SECRET: secret, ...extra },
    settings: { providers: { main: { type: "sandbox" } } },
  });
  expect(await run(["worker"], under(next))).toMatchObject({
    code: 2,
    output: expect.stringContaining("SENDLEDGER_SECRET is not the secret"),
  });
  expect((await run(["rotate-secret"], under(testSecret(), { SENDLEDGER_NEW_SECRET: next }))).code).toBe(0);
  expect((await run(["migrate"], under(testSecret()))).code).toBe(2);
  expect(await run(["after-restore"], under(next))).toMatchObject({
    code: 0,
    output: expect.stringContaining("Sending is paused"),
  });

  const sql = postgres(DATABASE_URL);
  await sql`insert into migrations values (999, 'later')`.finally(() => sql.end());
  expect(await run(["worker"], under(next))).toMatchObject({
    code: 1,
    output: expect.stringContaining("a newer Sendledger has run on it"),
  });
});

test("wrong usage and wrong settings exit 2, and init overwrites nothing", async () => {
  expect((await run(["sreve"])).code).toBe(2);
  expect(await run(["worker"])).toMatchObject({
    code: 2,
    output: expect.stringContaining("worker needs DATABASE_URL"),
  });
  expect(await run(["serve"], { settings: { form: "a@example.com" } })).toMatchObject({
    code: 2,
    output: expect.stringContaining('Did you mean "from"?'),
  });
  const cwd = folderForTest();
  writeFileSync(path.join(cwd, "sendledger.yaml"), "# Mine\n");
  expect((await run(["init"], { cwd })).code).toBe(0);
  expect(readFileSync(path.join(cwd, "sendledger.yaml"), "utf8")).toBe("# Mine\n");
  expect(existsSync(path.join(cwd, "templates/verification/en.html.liquid"))).toBe(true);
});

test("the engine runs under plain next start", async () => {
  const fake = await startFake();
  onTestFinished(fake.close);
  const env = {
    DATABASE_URL: await databaseForTest(),
    SENDLEDGER_SECRET: testSecret(),
    SENDLEDGER_FROM: "shop@example.com",
    INFRAI_API_KEY: fake.settings.apiKey,
    EMAIL_API_BASE_URL: fake.url,
    NEXT_TELEMETRY_DISABLED: "1",
  };
  const server = await launchServer(["start", "-H", "127.0.0.1"], {
    bin: path.join(ROOT, "node_modules/next/dist/bin/next"),
    cwd: ROOT,
    env,
  });
  await post(server);
  await expect.poll(() => fake.mailbox.length, EVENTUALLY).toBe(1);
});
