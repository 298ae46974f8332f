import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { migrate } from "@/db/migrate";
import { openPostgres } from "@/db/postgres";
import { databaseForTest } from "@/test/support/database";
import { folderForTest } from "@/test/support/processes";
import { worldForTest } from "@/test/support/world";
import { openLedger } from "./open-ledger";
import { acceptRestored } from "./restore";

const run = (program, args, options = {}) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe", ...options });
const psql = (url, input) => run("psql", ["--no-psqlrc", url], { input });

/** A ledger with a suppressed address and a waiting message. */
async function ledgerInUse() {
  const world = await worldForTest();
  await world.send("invalid@example.com");
  await world.dispatch();
  await world.reconcile();
  await world.send("ann@example.com");
  const { settings, clock, log } = world.ctx;
  const at = (databaseUrl) => ({ ...settings, environment: { ...settings.environment, databaseUrl } });
  return {
    url: world.databaseUrl,
    dump: (...flags) => run("pg_dump", [...flags, world.databaseUrl]),
    start: async (url) => (await openLedger(at(url).environment)).database.close(),
    afterRestore: (url) => acceptRestored(at(url), { clock, log }),
  };
}

async function expectWhole(DATABASE_URL) {
  const restored = await worldForTest({ env: { DATABASE_URL } });
  expect(await restored.states()).toMatchObject({ undeliverable: 1 });
  expect(await restored.send("invalid@example.com", {}, "new")).toMatchObject({
    state: "undeliverable",
    attemptCount: 0,
  });
}

/** Runs the block of commands in the manual that holds `word`, less Sendledger's own. */
function followManual(word, url, cwd) {
  const blocks = readFileSync("docs/deploy.md", "utf8").matchAll(/```sh\n(.*?)```/gs);
  const [, commands] = [...blocks].find(([, block]) => block.includes(word));
  const { hostname, port, username, password, pathname } = new URL(url);
  const env = { PGHOST: hostname, PGPORT: port, PGUSER: username, PGPASSWORD: password, PGDATABASE: pathname.slice(1) };
  run("sh", ["-ec", commands.replace("sendledger after-restore", "")], { cwd, env: { ...process.env, ...env } });
}

test("the manual's steps restore a whole ledger, even where the server has run", async () => {
  const [ledger, url, cwd] = [await ledgerInUse(), await databaseForTest({ empty: true }), folderForTest()];
  await ledger.start(url);
  followManual("pg_dump", ledger.url, cwd);
  followManual("pg_restore", url, cwd);
  expect(await ledger.afterRestore(url)).toEqual({ inDoubt: 1 });
  await expectWhole(url);
});

test("a dump that drops what it finds restores whole where the server has run", async () => {
  const [ledger, url] = [await ledgerInUse(), await databaseForTest({ empty: true })];
  await ledger.start(url);
  psql(url, ledger.dump("--clean"));
  expect(await ledger.afterRestore(url)).toEqual({ inDoubt: 1 });
  await expectWhole(url);
});

test.each([
  ["a dump", "", []],
  ["a dump of inserts", "", ["--inserts"]],
  ["a dump loaded as a replica", "set session_replication_role = replica;\n", []],
])("%s over the tables of a first start is refused by every command", async (_, prelude, flags) => {
  const [ledger, url] = [await ledgerInUse(), await databaseForTest({ empty: true })];
  await ledger.start(url);
  psql(url, prelude + ledger.dump(...flags));
  await expect(ledger.afterRestore(url)).rejects.toThrow("not whole: a dump was loaded into a database");
  await expect(ledger.start(url)).rejects.toThrow("not whole: a dump was loaded into a database");
});

test("an older release's dump over the tables of a first start is refused", async () => {
  const ledger = await ledgerInUse();
  const [old, url] = [await databaseForTest({ empty: true }), await databaseForTest({ empty: true })];
  const database = await openPostgres(old);
  await migrate(database.db, 10).finally(database.close);
  await ledger.start(url);
  psql(url, run("pg_dump", [old]));
  await expect(ledger.afterRestore(url)).rejects.toThrow("not whole");
});

test("rows that were loaded without their data key are refused", async () => {
  const [ledger, url] = [await ledgerInUse(), await databaseForTest({ empty: true })];
  await ledger.start(url);
  psql(url, ledger.dump("--data-only", "--disable-triggers"));
  await expect(ledger.afterRestore(url)).rejects.toThrow("another data key");
});

test("no dump, and one that was cut short, are refused", async () => {
  const [ledger, url] = [await ledgerInUse(), await databaseForTest({ empty: true })];
  await expect(ledger.afterRestore(url)).rejects.toThrow("holds no ledger");
  const dump = ledger.dump();
  psql(url, dump.slice(0, dump.indexOf("COPY public.suppressions ")));
  await expect(ledger.afterRestore(url)).rejects.toThrow("cut short");
});

test("triggers find their tables whatever the writer's search path, and leave it as it was", async () => {
  const { url } = await ledgerInUse();
  const sql = postgres(url, { max: 1, connection: { search_path: "pg_catalog" } });
  onTestFinished(() => sql.end());
  await sql.begin(async (tx) => {
    await tx`delete from public.stale_periods`;
    for (const table of ["suppressions", "attempts", "deliveries", "messages"])
      await tx.unsafe(`delete from public.${table}`);
    expect(await tx`select from public.stale_periods`).not.toHaveLength(0);
    expect([...(await tx`show search_path`)]).toEqual([{ search_path: "pg_catalog" }]);
  });
  const unguarded = await sql`select proname from pg_proc where prorettype = 'trigger'::regtype
    and pronamespace = 'public'::regnamespace and prosrc not like '%TG_TABLE_SCHEMA%'`;
  expect([...unguarded]).toEqual([]);
});
