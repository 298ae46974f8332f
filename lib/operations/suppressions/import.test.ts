import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { auditTrail } from "@/test/support/people";
import { hasSharedData, sharedPath } from "@/test/support/shared-data";
import { API_KEY, BASE_URL, openWorld } from "@/test/support/world";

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
  ["as JSON Lines", '{"email": "ann@example.com", "tags": ["a"]}\r\n\r\n{"email": "bob@example.com"}\r\n'],
  ["as JSON Lines with CR and a last comma", '{"email": "ann@example.com"}\r{"email": "bob@example.com"},'],
  ["under Excel's line that names the delimiter", "sep=;\nann@example.com;Ann\nbob@example.com;Bob"],
  ["as pages of JSON", '{"items": [{"email": "ann@example.com"}]}\n{"items": [{"email": "bob@example.com"}]}'],
  ["as JSON with an entry a line", '{"items": [\n{"email": "ann@example.com"},\n{"email": "bob@example.com"}\n]}'],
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
  [
    "a quote that is still open after megabytes",
    `email\n"${many(100_000)}`,
    "line 2 opens a quote and does not close it, or",
  ],
  ["broken JSON", '{"Suppressions": [', "not valid JSON"],
  ["no addresses", "name,city\nAnn,Oslo", "holds no addresses"],
  ["nothing", "", "holds no addresses"],
  ["a workbook", Buffer.from([0x50, 0x4b, 3, 4, 0, 0xff, 0x40, 0x0a, 0xfe]), "is a workbook"],
])("a file with %s is refused whole", async (_, file, cause) => {
  expect(await upload(file)).toMatchObject({ status: 422, detail: expect.stringContaining(cause) });
  expect(await entries()).toEqual([]);
});

test("SES's JSON Lines are read with their reasons, and a broken line is reported", async () => {
  const line = (name, reason) => JSON.stringify({ emailAddress: `${name}@example.com`, reason });
  expect(await upload(line("ann", "COMPLAINT"))).toMatchObject({ addedByReason: { complaint: 1 } });
  const file = ['{"emailAddress": "bob@exam', line("cy", "BOUNCE"), "", "]", line("di", "COMPLAINT")].join("\n");
  expect(await upload(file)).toMatchObject({
    addedByReason: { invalid_recipient: 1, complaint: 1 },
    problems: [{ line: 1 }, { line: 4 }],
  });
  const commented = ["# From SES", line("eve", "BOUNCE"), line("fay", "BOUNCE")].join("\n");
  expect(await upload(commented)).toMatchObject({ added: 2, problems: [{ line: 1 }] });
});

test.each([
  ["ann at example.com\nbob@example.com", 1],
  ["ann.example.com,Ann\nbob@example.com,Bob", 1],
  ["ann @example.com\nbob@example.com", 1],
  ["not-an-address\nbob@example.com", 1],
  ["Ann Doe,bounce\nbob@example.com,bounce", 1],
  ["Ann Doe\nbob@example.com", 0],
  ["unknown,Ann\nbob@example.com,Bob", 0],
])("the first line of %j is not dropped in silence", async (file, skipped) => {
  expect(await upload(file)).toMatchObject({ added: 1, skipped, problems: [{ line: 1 }] });
});

test("the same list in another order, or with repeats, adds nothing", async () => {
  const people = many(1500).split("\n");
  await upload(people.join("\n"));
  expect(await upload(["email", ...people.toReversed(), people[0]].join("\n"))).toMatchObject({ causesAdded: 0 });
  expect(await upload(people.slice(1).join("\n"))).toMatchObject({ added: 0, causesAdded: 1499 });
});

test("an export keeps each of an entry's reasons", async () => {
  for (const reason of ["manual", "unsubscribe"])
    await world.post("/suppressions", { address: "ann@example.com", reason, note: `Noted as ${reason}` });
  const file = await exported();
  await clear();
  await upload(file);
  expect(await exported()).toBe(file);
  expect((await world.verify("ann@example.com")).delivery.reason).toBe("suppressed");
});

test("an import is known by its reference, though its name is hidden", async () => {
  const reference = crypto.randomUUID();
  const { id } = await upload("ann@example.com", `?name=for+bo@team.example.csv&reference=${reference}`);
  const [record] = (await world.get("/suppression-imports")).body.items;
  expect(record).toMatchObject({ id, reference, name: "for ***@team.example.csv" });
});

test("a preview counts what the import then does, across batches, and stores nothing", async () => {
  await upload("person7@example.com");
  const file = `${many(4100)}\nperson1@example.com\nperson2@`;
  const preview = await upload(file, "?dryRun=true");
  expect(preview).toMatchObject({ added: 4099, skipped: 3, problemCount: 1 });
  expect(await auditTrail(world)).toHaveLength(1);
  expect(await upload(file)).toEqual({ ...preview, id: expect.any(String) });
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

test.each([
  [
    "Contact email,Sender,Reason\nann@example.com,shop@example.org,bounce\nbob@example.com,shop@example.org,bounce",
    "Contact email",
    "Reason",
  ],
  [
    "Name,Address,Email,Type\nAnn,1 High St,ann@example.com,bounce\nBob,2 Low St,bob@example.com,bounce",
    "Email",
    "Type",
  ],
  [
    "Absender;E-Mail-Adresse;Grund\nshop@example.org;ann@example.com;Unzustellbar\nshop@example.org;bob@example.com;bounce",
    "E-Mail-Adresse",
    "Grund",
  ],
  ["Nimi\tSähköposti\tSyy\nAnn\tann@example.com\tbounce\nBob\tbob@example.com\tbounce", "Sähköposti", "Syy"],
  ["Exported by,admin@example.org\nEmail,Reason\nann@example.com,bounce\nbob@example.com,bounce", "Email", "Reason"],
  [
    "Bounces of shop@example.org,,\nKunde,Postfach,Art\nAnn,ann@example.com,bounce\nBob,bob@example.com,bounce",
    "Postfach",
    "Art",
  ],
  ["Bounces of shop@example.org\nann@example.com,bounce\nbob@example.com,bounce", 1, 2],
  ['email,reason\n"ann@example.com; Bob <bob@example.com>",bounce', "email", "reason"],
  ["ann@example.com bob@example.com,bounce", 1, 2],
  ["email,reason\nann@example.com,bounce\nreason,name,address\nbounce,Bob,bob@example.com", "email", "reason"],
  [
    '[{"to": "ann@example.com", "from": "shop@example.org", "kind": "bounce"}, {"to": "bob@example.com", "kind": "bounce"}]',
    "to",
    "kind",
  ],
])("finds the columns of %j, and shows the rows as they were read", async (file, address, reason) => {
  const read = ["ann", "bob"].map((name) => ({ address: `${name}@example.com`, reason: "invalid_recipient" }));
  expect(await upload(file)).toMatchObject({ added: 2, skipped: 0, columns: { address, reason }, sample: read });
  expect(await entries()).toEqual(read);
});

test.each([
  ["email\nann@example.com, bob@example.com\ncy@example.com; di@example.com"],
  ["ann@example.com,bob@example.com\ncy@example.com di@example.com"],
  ["mailto:ann@example.com\no’neill@example.com\ncy@example.com\ndi@example.com"],
  ["ann@example.com;bob@example.com\ncy@example.com;di@example.com"],
])("takes every address of %j", async (file) => {
  expect(await upload(file)).toMatchObject({ added: 4, skipped: 0 });
});

test.each([
  ["Work,Home,Why\nann@example.com,ann@example.org,spam", ["Work", "Home"], "home"],
  ["shop@example.com,ann@example.org,spam\nshop@example.com,ann@example.org,spam", ["1", "2"], "2"],
])("does not guess between the columns of %j", async (file, candidates, chosen) => {
  const detail = expect.stringContaining(candidates.join(", "));
  expect(await upload(file)).toMatchObject({ status: 422, code: "ambiguous_columns", detail, candidates });
  expect(await upload(file, "?addressColumn=9")).toMatchObject({ status: 422, field: "addressColumn" });
  expect(await upload(file, "?stream=shipmnet")).toMatchObject({ status: 422, field: "stream" });
  const sampled = async (query) => (await upload(file, `?dryRun&addressColumn=${chosen}&${query}`)).sample[0];
  expect(await sampled("reasonColumn=3&stream=shipment")).toMatchObject({
    address: "ann@example.org",
    reason: "complaint",
    stream: "shipment",
  });
  expect(await sampled("reasonColumn=0&reason=unsubscribe")).toMatchObject({ reason: "unsubscribe", stream: null });
  expect(await entries()).toEqual([]);
});

test("an export takes the list's filters, and a quoted note of several lines imports again", async () => {
  const note = '"Stop writing"\nann@example.com\nwrote this, "twice"';
  for (const address of ["ann@example.com", "bob@example.org"]) await world.post("/suppressions", { address, note });
  const { body: file } = await world.get("/suppressions/export?domain=example.org");
  await clear();
  expect(await upload(file)).toMatchObject({ added: 1, skipped: 0 });
  expect(await exported()).toBe(file);
});

test.each(["given up", "undone"])("an import shows its progress, and stops when it is %s", async (how) => {
  const leaving = new AbortController();
  const headers = { authorization: `Bearer ${API_KEY}` };
  const init = { method: "POST", body: `${how}@\n${many(20_000)}`, headers, signal: leaving.signal };
  const answer = world.fetch(new Request(`${BASE_URL}/api/v1/suppressions/import?name=${how}`, init));
  const record = async () => (await world.get("/suppression-imports")).body.items.find(({ name }) => name === how);
  await expect.poll(async () => (await record())?.readRows, { interval: 5, timeout: 20_000 }).toBeGreaterThan(0);
  if (how === "given up") leaving.abort();
  else await world.post(`/suppression-imports/${(await record()).id}/undo`);

  expect((await answer).status).toBe(409);
  const { state, added, totalRows } = await record();
  expect([state, added < totalRows]).toEqual([how === "undone" ? "undone" : "stopped", true]);
  expect(await entries()).toHaveLength(how === "undone" ? 0 : added);
});
