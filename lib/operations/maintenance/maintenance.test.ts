import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { sql } from "drizzle-orm";
import { expect, onTestFinished, test } from "vitest";
import { query } from "@/db/database";
import { openPostgres } from "@/db/postgres";
import { DAY, iso, MINUTE } from "@/lib/base/clock";
import { getMessage } from "@/lib/intake/messages/get";
import { enforceRetention } from "@/lib/ledger/removal/retention";
import { resume } from "@/lib/operations/review/pause";
import { restoreBackup } from "@/lib/runtime/restore";
import { openRuntime } from "@/lib/runtime/runtime";
import { databaseForTest } from "@/test/support/database";
import { folderForTest } from "@/test/support/processes";
import { worldForTest } from "@/test/support/world";
import { writeBackup } from "./backup";

const count = async (world, table) => (await world.rows(`select from ${table}`)).length;

test("retention removes content, then records, but nothing open, no live link and no suppression", async () => {
  const world = await worldForTest({ settings: { verification: { linkLifetime: "100d" } } });
  const expiresAt = iso(world.clock.now() + 200 * DAY);
  const done = await world.send("ann@example.com", { expiresAt }, "remembered");
  const open = await world.send("malformed@example.com", { expiresAt });
  await world.send("invalid@example.com");
  await world.verify("bo@example.com");
  await world.dispatch();
  await world.reconcile();
  const after = (days) => {
    world.clock.advance(days * DAY);
    return enforceRetention(world.ctx, world.limits());
  };

  expect(await after(6)).toMatchObject({ contents: 0, messages: 0 });
  expect(await after(2)).toMatchObject({ contents: 2, messages: 0 });
  expect((await world.post(`/messages/${done.id}/retry`, { acceptDuplicateRisk: true })).body).toMatchObject({
    status: 409,
    code: "content_removed",
  });
  expect((await world.send("ann@example.com", { expiresAt }, "remembered")).id).toBe(done.id);

  expect(await after(83)).toMatchObject({ messages: 2, verifications: 0 });
  expect((await world.post("/verifications/confirm", { token: world.tokenSentTo("bo@example.com") })).body.status).toBe(
    "verified",
  );
  expect(await after(10)).toMatchObject({ verifications: 1 });
  for (const table of ["messages", "contents", "deliveries", "attempts", "suppressions"])
    expect([table, await count(world, table)]).toEqual([table, 1]);
  for (const table of ["links", "events", "receipts", "key_repeats"])
    expect([table, await count(world, table)]).toEqual([table, 0]);
  expect((await world.post(`/messages/${open.id}/retry`)).status).toBe(200);
});

test.each([{ address: "Invalid@example.com" }, { accountId: "gone" }])(
  "erasing %j keeps only a hashed suppression",
  async (person) => {
    const world = await worldForTest();
    await world.verify("invalid@example.com", { accountId: "gone" });
    await world.send("invalid@example.com", { accountId: "gone" });
    const other = await world.send("ann@example.com");
    await world.dispatch();
    await world.reconcile();
    const personId = world.ctx.vault.hash("address", "invalid@example.com");
    await world.post(`/people/${personId}/notes`, { note: "Rang about her move to Leeds." });

    expect((await world.post("/erasures", person)).body).toEqual({
      messages: 2,
      verifications: 1,
      suppressions: 1,
      stops: 0,
    });
    expect(await world.rows("select note, subject_id from audit where action = 'person.note'")).toEqual([
      { note: null, subject_id: null },
    ]);
    for (const table of ["messages", "contents", "deliveries"])
      expect(await world.rows(`select id from ${table}`)).toEqual([{ id: other.id }]);
    for (const table of ["attempts", "events", "receipts"])
      expect(await world.rows(`select distinct message_id from ${table}`)).toEqual([{ message_id: other.id }]);
    expect(await world.rows("select address, domain, diagnostic, message_id from suppressions")).toEqual([
      { address: null, domain: null, diagnostic: null, message_id: null },
    ]);
    expect((await world.send("invalid@example.com")).reason).toBe("suppressed");
    expect((await world.post("/erasures", {})).status).toBe(422);
  },
);

async function emptyPostgres() {
  const url = await databaseForTest({ empty: true });
  const database = await openPostgres(url);
  onTestFinished(database.close);
  return { url, database };
}

test.each([
  [true, "accepted"],
  [false, "unconfirmed"],
])(
  "an embedded ledger restored into Postgres behind its provider (deduplicates: %s) sends nothing twice",
  async (deduplicates, state) => {
    const world = await worldForTest({ embedded: true, fakes: { main: { deduplicates } } });
    const { id } = await world.send("ann@example.com");
    const file = path.join(folderForTest(), "ledger.backup");
    await writeBackup(world.ctx.db, file);
    await world.dispatch();
    world.clock.advance(MINUTE);

    const { url, database } = await emptyPostgres();
    const options = { clock: world.clock, log: world.ctx.log };
    expect(await restoreBackup(world.ctx.settings, database, file, options)).toMatchObject({ inDoubt: 1 });
    const restored = await openRuntime(world.ctx.settings, { ...options, database: await openPostgres(url) });
    onTestFinished(restored.close);
    expect((await restored.dispatcher.pass(world.limits())).attempts).toBe(0);
    await resume(restored.ctx, { kind: "provider", name: "main" });
    await restored.dispatcher.pass(world.limits());
    expect((await getMessage(restored.ctx, id)).state).toBe(state);
    expect(world.fake.mailbox).toHaveLength(1);
    await expect(restoreBackup(world.ctx.settings, database, file, options)).rejects.toThrow("not empty");
  },
);

test("a damaged backup or a wrong secret is refused, and leaves the database empty", async () => {
  const world = await worldForTest();
  await world.sendMany(50);
  const [whole, cut, text] = ["whole", "cut", "text"].map((name) => path.join(folderForTest(), name));
  await writeBackup(world.ctx.db, whole);
  writeFileSync(cut, readFileSync(whole).subarray(0, -200));
  writeFileSync(text, "Not a backup");
  const { database } = await emptyPostgres();
  const { settings } = world.ctx;
  for (const file of [cut, text])
    await expect(restoreBackup(settings, database, file)).rejects.toThrow("cannot be read as a Sendledger backup");
  const otherSecret = { ...settings, environment: { ...settings.environment, secret: "x".repeat(32) } };
  await expect(restoreBackup(otherSecret, database, whole)).rejects.toThrow("SENDLEDGER_SECRET is not the secret");
  expect(await query(database.db, sql`select from pg_tables where schemaname = 'public'`)).toEqual([]);
});
