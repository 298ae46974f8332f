import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { query } from "@/db/database";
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
