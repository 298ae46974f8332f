import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { auditTrail } from "@/test/support/people";
import { hasSharedData, sharedPath } from "@/test/support/shared-data";
import { openWorld } from "@/test/support/world";

const world = await openWorld();
afterAll(() => world.close());
const clear = () => world.rows("truncate suppressions, audit");
beforeEach(clear);

const upload = async (file, query = "") => (await world.post(`/suppressions/import${query}`, file)).body;
const exported = async () => (await world.get("/suppressions/export")).body;
const entries = async () =>
  parse(await exported(), { columns: true }).map(({ address, reason }) => ({ address, reason }));

const SAVED_AS = {
  "as exported": (text) => text,
  "with a byte-order mark and CRLF": (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
  "with a title and empty rows": (text) => `Suppressions, January\n,,\n${text}\n,,,\n`,
  "with semicolons": (text) =>
    parse(text)
      .map((row) => row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(";"))
      .join("\n"),
  "in capitals": (text) => text.toUpperCase(),
};

describe.skipIf(!hasSharedData)("providers' exports", () => {
  const read = (name) => readFileSync(sharedPath(`suppression-exports/${name}`), "utf8");
  test.each([
    "sendgrid-bounces.csv",
    "sendgrid-spam-reports.csv",
    "mailgun-bounces.csv",
    "ses.csv",
    "postmark-suppressions.json",
    "mandrill.csv",
  ])("%s", async (name) => {
    const expected = JSON.parse(read("expected.json"))[name];
    const query = name.includes("spam") ? "?reason=complaint" : "";
    for (const [form, save] of Object.entries(SAVED_AS).slice(0, name.endsWith(".json") ? 2 : undefined)) {
      await clear();
      const file = save(read(name));
      expect(await upload(file, query), form).toMatchObject({
        added: expected.entries.length,
        skipped: expected.skipped,
      });
      expect(await upload(file, query), form).toMatchObject({ added: 0 });
      expect(await entries(), form).toEqual(expected.entries);
    }
  });
});

test.each([
  ["one a line", "ann@example.com\n\n Bob@Example.com \n"],
  ["under a title", "Do not mail\nann@example.com\nbob@example.com"],
  ["pasted from a mail client", '"Doe, Ann" <ann@example.com>; Bob <bob@example.com>'],
  ["on one line", "ann@example.com, bob@example.com"],
  ["with tabs and other columns", "Name\tE-Mail Address\nDoe, Ann\tann@example.com\nBob\tbob@example.com"],
  ["as JSON", '["ann@example.com", {"email": "bob@example.com"}]'],
  ["in UTF-16", Buffer.from("\uFEFFemail\r\nann@example.com\r\nbob@example.com\r\n", "utf16le")],
])("a plain list %s", async (_, file) => {
  expect(await upload(file)).toMatchObject({ added: 2, skipped: 0 });
  expect(await entries()).toEqual(["ann", "bob"].map((name) => ({ address: `${name}@example.com`, reason: "manual" })));
});

test("a bad row is reported by its line, without its address, and the rest go in", async () => {
  const file = [
    "email,reason,stream",
    'ann@example.com,"550 5.1.1 No such user\r\nTry another"',
    "",
    "ann at example.com,bounce",
    "bob@example.com,soft-bounce",
    "cy@example.com,550 5.7.1 Blocked by policy",
    "di@example.com,unsubscribe,shipmnet",
    ",spam",
  ].join("\r\n");
  const { added, skipped, problems } = await upload(file);
  expect([added, skipped]).toEqual([1, 5]);
  expect(problems.map(({ line }) => line)).toEqual([5, 6, 7, 8, 9]);
  expect(problems[3].message).toContain('Did you mean "shipment"?');
  expect(JSON.stringify(problems)).not.toContain("example.com");
});

const many = (count) => Array.from({ length: count }, (_, index) => `person${index}@example.com`).join("\n");

test.each([
  ["an unclosed quote", `email\n${many(4100)}\n"bob@example.com\ncy@example.com`, "line 4102"],
  ["a quote that only a later row closes", 'email,reason\nann@example.com,"gone\nbob@example.com,"gone"\n', "line 2"],
  ["broken JSON", '{"Suppressions": [', "not valid JSON"],
  ["no addresses", "name,city\nAnn,Oslo", "holds no addresses"],
  ["nothing", "", "holds no addresses"],
  ["a workbook", Buffer.from([0x50, 0x4b, 3, 4, 0, 0xff, 0x40, 0x0a, 0xfe]), "is a workbook"],
])("a file with %s is refused whole", async (_, file, cause) => {
  expect(await upload(file)).toMatchObject({ status: 422, detail: expect.stringContaining(cause) });
  expect(await entries()).toEqual([]);
});

test("a preview counts what the import then does, across batches, and stores nothing", async () => {
  await upload("person7@example.com");
  const file = `${many(4100)}\nperson1@example.com\nperson2@`;
  const preview = await upload(file, "?dryRun=true");
  expect(preview).toMatchObject({ added: 4099, skipped: 3, problemCount: 1 });
  expect(await auditTrail(world)).toHaveLength(1);
  expect(await upload(file)).toEqual(preview);
  expect(await entries()).toHaveLength(4100);
});

test("no exported cell can run as a formula, and an export imports again unchanged", async () => {
  const addresses = [
    "=cmd@example.com",
    "+1@example.com",
    "-a@example.com",
    "'=quoted@example.com",
    "'plain@example.com",
    "o'neill@bücher.example",
  ];
  for (const address of addresses)
    await world.post("/suppressions", { address, reason: "complaint", note: '=SUM(A1); "quoted",\nand a second line' });
  await world.post("/suppressions", {
    address: addresses[0],
    reason: "unsubscribe",
    stream: "shipment",
    note: "550 5.7.1 Blocked",
  });
  const first = await exported();
  expect(first).toMatch(/^address,reason/);
  expect(
    parse(first)
      .flat()
      .filter((cell) => /^[=+\-@\t\r]/.test(cell)),
  ).toEqual([]);
  expect((await auditTrail(world)).at(-1)).toBe("SENDLEDGER_API_KEY: suppression.export");

  await clear();
  expect(await upload(first)).toMatchObject({ added: 7, skipped: 0 });
  expect(await exported()).toBe(first);
  for (const address of addresses)
    expect(
      (await world.get(`/suppressions?reason=complaint&${new URLSearchParams({ address })}`)).body.items,
    ).toHaveLength(1);
});
