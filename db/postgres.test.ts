import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chownSync, writeFileSync } from "node:fs";
import path from "node:path";
import { sql } from "drizzle-orm";
import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { startPgBouncer } from "@/bench/chaos/pgbouncer";
import { openLedger } from "@/lib/runtime/open-ledger";
import { readEnvironment } from "@/lib/settings/environment";
import { databaseForTest, testSecret } from "@/test/support/database";
import { folderForTest } from "@/test/support/processes";
import { worldForTest } from "@/test/support/world";
import { serverAccount, startPostgres } from "../scripts/postgres.js";
import { query } from "./database";
import { checkRoom } from "./disk";
import { openPostgres } from "./postgres";

/** A database, its owner's way to run SQL, and the address of a role that has been granted nothing. */
async function serverForTest(options = { empty: true }) {
  const url = await databaseForTest(options);
  const owner = postgres(url, { max: 1, onnotice: () => {} });
  onTestFinished(() => owner.end());
  const role = `role_${randomBytes(6).toString("hex")}`;
  await owner.unsafe(`create role ${role} login password 'password'`);
  const asRole = Object.assign(new URL(url), { username: role, password: "password" }).href;
  const schemas = async () =>
    (await owner`select schemaname from pg_tables where tablename = 'messages'`).map(({ schemaname }) => schemaname);
  return { url, role, asRole, schemas, run: (text) => owner.unsafe(text), name: new URL(url).pathname.slice(1) };
}

async function expectMailToFlow(DATABASE_URL) {
  const world = await worldForTest({ env: { DATABASE_URL } });
  const { id, createdAt } = await world.send("ann@example.com");
  await world.verify("bo@example.com");
  await world.dispatch();
  await world.reconcile();
  expect(await world.message(id)).toMatchObject({ state: "delivered", createdAt, attempts: [{ outcome: "accepted" }] });
  expect((await world.get("/api/health")).status).toBe(200);
}

/** The settings error that a start ends in. */
async function refusalAt(DATABASE_URL) {
  const start = async () => openLedger(readEnvironment({ DATABASE_URL, SENDLEDGER_SECRET: testSecret() }));
  const error = await start().then(
    ({ database }) => database.close(),
    (thrown) => thrown,
  );
  expect(error?.name, error?.message).toBe("SettingsError");
  return error.message;
}

const statementIn = (message) => message.split("\n").at(-1);

test.each(["public", 'Mail "Ledger"-1'])("Prisma's parameters are honoured, for the schema %s", async (schema) => {
  const { url, schemas } = await serverForTest();
  await expectMailToFlow(`${url}?schema=${encodeURIComponent(schema)}&connection_limit=5&pgbouncer=false`);
  expect(await schemas()).toEqual([schema]);
});

test("through PgBouncer, public works at once, and another schema after the statement that the error gives", async () => {
  const first = await serverForTest();
  await first.run(`alter database ${first.name} set DateStyle = 'German'`);
  const pooled = await startPgBouncer(first.url, onTestFinished);
  await expectMailToFlow(`${pooled}?pgbouncer=true&schema=public`);
  expect(await refusalAt(`${pooled}?schema=public`)).toContain("Add pgbouncer=true");

  const second = await serverForTest();
  const url = `${pooled.replace(first.name, second.name)}?pgbouncer=true&schema=mail`;
  await second.run(statementIn(await refusalAt(url)));
  await second.run(
    "select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()",
  );
  await expectMailToFlow(url);
  expect(await second.schemas()).toEqual(["mail"]);
});

test("through a pooler that the URL does not declare, mail flows", async () => {
  const { url } = await serverForTest();
  const pooled = await startPgBouncer(url, onTestFinished);
  await expectMailToFlow(pooled);
});

test("another parameter is named, and Postgres's own still pass", async () => {
  const { url } = await serverForTest({ empty: false });
  expect(await refusalAt(`${url}?pool_timeout=10`)).toContain('has the parameter "pool_timeout"');
  expect(await refusalAt(`${url}?connection_limit=many`)).toContain("connection_limit in DATABASE_URL must be a whole");
  await expectMailToFlow(`${url}?sslmode=disable&options=-c%20statement_timeout%3D60s&lock_timeout=60s`);
});

test("a role with a schema, a date style and a zone of its own works", async () => {
  const { role, asRole, run, schemas } = await serverForTest();
  await run(`create schema authorization ${role}; alter role ${role} set DateStyle = 'SQL, DMY';
    alter role ${role} set TimeZone = 'Asia/Kolkata'`);
  await expectMailToFlow(asRole);
  expect(await schemas()).toEqual([role]);
});

test.each([
  ["may not create tables", { empty: true }, "", "GRANT USAGE, CREATE ON SCHEMA"],
  ["may not create its schema", { empty: true }, "?schema=mail", "CREATE SCHEMA"],
  ["may not read the tables", { empty: false }, "", "GRANT SELECT, INSERT, UPDATE, DELETE"],
])("a role that %s is given the statement that mends it", async (_, options, query, statement) => {
  const { asRole, run } = await serverForTest(options);
  const message = await refusalAt(asRole + query);
  expect(message).toContain(statement);
  await run(statementIn(message));
  await expectMailToFlow(asRole + query);
});

test("the pool size bounds all of a process's connections together", async () => {
  const { url, run, name } = await serverForTest();
  const database = await openPostgres(`${url}?connection_limit=20`, 8);
  onTestFinished(database.close);
  await database.listen(() => {});
  const busy = (db) => Array.from({ length: 12 }, () => db.transaction((tx) => tx.execute(sql`select pg_sleep(0.02)`)));
  await Promise.all([...busy(database.db), ...busy(database.reports)]);
  const open = await run(`select from pg_stat_activity where datname = '${name}' and application_name = 'sendledger'`);
  // The eighth is kept for the ping.
  expect(open.length).toBeLessThanOrEqual(7);
  expect(open.length).toBeGreaterThan(2);
});

test("while the database is read-only, intake and health answer 503, and afterwards both recover", async () => {
  const { url, run, name } = await serverForTest({ empty: false });
  const world = await worldForTest({ env: { DATABASE_URL: url } });
  const notice = { stream: "shipment", to: "ann@example.com", subject: "Shipped", text: "On its way." };
  const statuses = async () => [
    (await world.post("/messages", notice, { "idempotency-key": "once" })).status,
    (await world.get("/api/health")).status,
  ];
  await run(`alter database ${name} set default_transaction_read_only = on`);
  await run(
    `select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${name}' and pid <> pg_backend_pid()`,
  );
  await expect.poll(async () => (await world.get("/messages")).status).toBe(200);
  expect(await statuses()).toEqual([503, 503]);
  // Reads leave connections open that will stay read-only, as those to an old primary do.
  await Promise.all(Array.from({ length: 8 }, () => world.rows("select pg_sleep(0.05)")));

  await run(`alter database ${name} reset default_transaction_read_only`);
  await world.get("/api/health");
  expect(await statuses()).toEqual([202, 200]);
});

test("while the disk is full, intake and health answer 503, and afterwards both recover", async () => {
  const world = await worldForTest();
  const notice = { stream: "shipment", to: "ann@example.com", subject: "Shipped", text: "On its way." };
  const answers = async () => [
    await world.post("/messages", notice, { "idempotency-key": "once" }),
    await world.get("/api/health"),
  ];
  await world.rows(`create function refuse() returns trigger language plpgsql as
    $$ begin raise exception 'could not extend file' using errcode = 'disk_full'; end $$`);
  await world.rows("create trigger refuse before insert on contents execute function refuse()");
  const refusal = { status: 503, body: { code: "database_unavailable", detail: expect.stringContaining("no disk") } };
  expect(await answers()).toMatchObject([refusal, refusal]);
  await world.rows("drop trigger refuse on contents");
  expect(await answers()).toMatchObject([{ status: 202 }, { status: 200 }]);
});

test("the check for room writes a file", async () => {
  const { url } = await serverForTest();
  const { db, close } = await openPostgres(`${url}?temp_file_limit=100kB`);
  onTestFinished(close);
  await expect(checkRoom(db)).rejects.toMatchObject({ cause: { code: "53400" } });
});

test("as with libpq, TLS is used where the server offers it, and the URL's port names a folder's socket", async () => {
  const folder = folderForTest();
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => path.join(folder, name));
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=db", "-out", cert, "-keyout", key];
  execFileSync("openssl", request, { stdio: "ignore" });
  const { uid = -1, gid = -1 } = serverAccount();
  for (const file of [folder, cert, key]) chownSync(file, uid, gid);
  const server = await startPostgres({
    ssl: "on",
    ssl_cert_file: cert,
    ssl_key_file: key,
    unix_socket_directories: folder,
  });
  onTestFinished(server.stop);

  const sessionAt = async (url) => {
    const { db, close } = await openPostgres(url);
    const mine = sql`select ssl, inet_server_addr() is null as socket from pg_stat_ssl where pid = pg_backend_pid()`;
    return (await query(db, mine).finally(close))[0];
  };
  expect(await sessionAt(server.url)).toEqual({ ssl: true, socket: false });
  expect(await sessionAt(`${server.url}?sslmode=disable`)).toEqual({ ssl: false, socket: false });
  const untrusted = { databaseUrl: `${server.url}?sslmode=verify-full` };
  await expect(openLedger(untrusted)).rejects.toThrow(/certificate is not trusted.*sslrootcert=FILE/);
  for (const url of [server.url, server.url.replace("127.0.0.1", "")])
    expect(await sessionAt(`${url}?host=${folder}`)).toEqual({ ssl: false, socket: true });

  const admin = postgres(server.url, { max: 1 });
  const [{ hba_file: rules }] = await admin`show hba_file`;
  writeFileSync(rules, "hostnossl all all 127.0.0.1/32 trust\n");
  await admin`select pg_reload_conf()`.finally(() => admin.end());
  await expect.poll(() => sessionAt(server.url)).toEqual({ ssl: false, socket: false });
});
