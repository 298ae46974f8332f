import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const TABLES =
  "(messages|contents|deliveries|attempts|events|receipts|verifications|links|suppressions|suppression_?causes)";
const WRITE = new RegExp(
  `(\\.(insert|update|delete)\\(|insertRows\\(\\s*|(insert into|update|delete from) (\\$\\{)?)${TABLES}\\b`,
  "i",
);

test("only the ledger writes the tables of mail", () => {
  const writers = ["app", "cli", "lib"]
    .flatMap((top) => readdirSync(top, { recursive: true }).map((file) => `${top}/${file}`))
    .filter((file) => /(?<!\.test)\.tsx?$/.test(file) && WRITE.test(readFileSync(file, "utf8")));
  expect(writers).toContain("lib/ledger/deliveries/write-attempts.ts");
  expect(writers.filter((file) => !file.startsWith("lib/ledger/"))).toEqual([]);
});
