import postgres from "postgres";
import { migrate } from "../../db/migrate";
import { openPostgres } from "../../db/postgres";
import { readDataKey } from "../../lib/ledger/data-key";
import { startPostgres } from "../../scripts/postgres.js";

export const TEST_SECRET = "a-secret-for-tests-and-nothing-else";

/** Migrates one template database, which every test that needs a ledger clones. */
export async function setup(project) {
  const server = process.env.TEST_DATABASE_URL
    ? undefined
    : await startPostgres({ fsync: "off", full_page_writes: "off" });
  const serverUrl = server?.url ?? process.env.TEST_DATABASE_URL;
  const template = `template_${process.pid}`;
  const admin = postgres(serverUrl, { max: 1 });
  await admin`create database ${admin(template)}`;
  await admin.end();
  const database = await openPostgres(new URL(template, serverUrl).href);
  await migrate(database.db);
  await readDataKey(database.db, TEST_SECRET);
  await database.close();
  project.provide("postgres", { serverUrl, template, secret: TEST_SECRET });
  return () => server?.stop();
}
