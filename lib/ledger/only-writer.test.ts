import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const MAIL =
  /^(messages|contents|bodies|deliveries|attempts|events|receipts|verifications|links|suppressions|suppression_?causes)$/i;
const THROUGH_DRIZZLE =
  /(?:\bdb\s*\.(?:insert|update|delete)\(|insertRows\(\s*|(?:insert into|`update|delete from) \$\{)([^),}]+)/g;
const IN_SQL = /(?:insert into|update|delete from) (\w+)/g;

/** The tables of mail that a source writes, and any table that it writes under a name that the schema did not give. */
function suspectWrites(source) {
  const imports = [...source.matchAll(/import \{([^}]+)\} from "@\/db\/schema\//g)];
  const fromSchema = imports.flatMap(([, names]) => names.split(",").map((name) => name.trim()));
  const targets = (pattern) => [...source.matchAll(pattern)].map(([, target]) => target);
  return [
    ...targets(THROUGH_DRIZZLE).filter((name) => MAIL.test(name) || !fromSchema.includes(name)),
    ...targets(IN_SQL).filter((name) => MAIL.test(name)),
  ];
}

test.each([
  "const table = deliveries; await db.update(table).set({});",
  'import { deliveries as rows } from "@/db/schema/messages"; await db.delete(rows);',
  "sql`delete from attempts`",
])("a write is found in %s", (source) => {
  expect(suspectWrites(source)).toHaveLength(1);
});

test("only the ledger writes the tables of mail", () => {
  const writers = ["app", "cli", "lib"]
    .flatMap((top) => readdirSync(top, { recursive: true }).map((file) => `${top}/${file}`))
    .filter((file) => /(?<!\.test)\.tsx?$/.test(file) && !file.startsWith("lib/ledger/"))
    .flatMap((file) => [...new Set(suspectWrites(readFileSync(file, "utf8")))].map((table) => `${file}: ${table}`));
  // The sums by day and by week, which are counts.
  expect(writers).toEqual(["lib/operations/counts/recount.ts: table"]);
});
