import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { databaseForTest, testSecret } from "../support/database";
import { folderForTest, launch } from "../support/processes";

test("a .env with a byte-order mark and a line of blanks starts on its database, and the start says so", async () => {
  const [cwd, url] = [folderForTest(), new URL(await databaseForTest())];
  const lines = [`\ufeffDATABASE_URL=${url}?schema=public`, "  \t", `SENDLEDGER_SECRET=${testSecret()}`];
  writeFileSync(path.join(cwd, ".env"), lines.join("\r\n"));
  const worker = launch(["worker"], { cwd, settings: { providers: { trial: { type: "sandbox" } } } });
  await worker.printed(/Providers: trial \(sandbox/);
  expect(worker.output()).toContain(`Database: Postgres at ${url.host}${url.pathname}, schema public`);
});

test("a worker logs as warnings what its settings do not do as written", async () => {
  const [cwd, url] = [folderForTest(), await databaseForTest()];
  writeFileSync(path.join(cwd, ".env"), `DATABASE_URL=${url}\nSENDLEDGER_SECRET=${testSecret()}`);
  const settings = { providers: { trial: { type: "sandbox" } }, apps: { shop: { templates: "none" } } };
  const worker = launch(["worker"], { cwd, settings });
  await worker.printed(/worker started/);
  expect(
    worker
      .output()
      .split("\n")
      .filter((line) => line.includes('"level":"warn"')),
  ).toEqual([expect.stringContaining("which does not exist"), expect.stringContaining("shows in no inbox")]);
});
