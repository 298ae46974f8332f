import { randomBytes } from "node:crypto";
import postgres from "postgres";
import { inject, onTestFinished } from "vitest";

export const testSecret = () => inject("postgres").secret;

async function asAdmin(statement) {
  const admin = postgres(inject("postgres").serverUrl, { max: 1, onnotice: () => {} });
  await admin.unsafe(statement).finally(() => admin.end());
}

/** A database of its own on the test server: migrated, unless `empty`. */
export async function createDatabase({ empty = false } = {}) {
  const { serverUrl, template } = inject("postgres");
  const name = `test_${randomBytes(6).toString("hex")}`;
  await asAdmin(`create database ${name} ${empty ? "" : `template ${template}`}`);
  return { url: new URL(name, serverUrl).href, drop: () => asAdmin(`drop database ${name} with (force)`) };
}

/** The address of a database that is dropped when the running test ends. */
export async function databaseForTest(options?) {
  const { url, drop } = await createDatabase(options);
  onTestFinished(drop);
  return url;
}
