import { setImmediate } from "node:timers/promises";
import { sql } from "drizzle-orm";
import { expect, onTestFinished, test, vi } from "vitest";
import { query } from "@/db/database";
import { databaseBehindRelay } from "@/test/support/relay";
import { worldForTest } from "@/test/support/world";
import { transact } from "./context";

const idleLimit = async ({ db }) =>
  (await query(db, sql`select current_setting('idle_in_transaction_session_timeout') as value`))[0].value;

test("a transaction has its idle limit from its first statement, and leaves it to no other", async () => {
  const { ctx } = await worldForTest();
  expect(await transact(ctx, idleLimit)).toBe("15s");
  expect(await idleLimit(ctx)).toBe("0");
});

test("work that fails before its first statement gives its own error", async () => {
  const { ctx } = await worldForTest();
  await expect(transact(ctx, () => Promise.reject(new Error("no such stream")))).rejects.toThrow("no such stream");
  expect(await idleLimit(ctx)).toBe("0");
});

test("work that throws at once, as its connection is lost, leaves no rejection unhandled", async () => {
  const relay = await databaseBehindRelay();
  const { ctx } = await worldForTest({ env: { DATABASE_URL: relay.url } });
  const unhandled = vi.fn();
  process.on("unhandledRejection", unhandled);
  onTestFinished(() => void process.off("unhandledRejection", unhandled));
  const work = () => {
    relay.cut();
    throw new Error("no such stream");
  };
  await expect(transact(ctx, work)).rejects.toThrow();
  await setImmediate();
  expect(unhandled).not.toHaveBeenCalled();
});
