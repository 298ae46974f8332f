import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { sql } from "drizzle-orm";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderForTest } from "@/test/support/processes";
import { isDatabaseUnavailable, query } from "./database";
import { checkRoom, isDiskFull } from "./disk";
import { openEmbedded } from "./embedded";

const hasStrace = spawnSync("strace", ["true"]).status === 0;

const WRITER = `
  import { writeSync } from "node:fs";
  import { openEmbedded } from "./db/embedded";
  const { db, close } = await openEmbedded(process.argv[1]);
  await db.execute("create table mail (id int)");
  writeSync(1, "ready");
  for (let id = 0; id < 20; id++) {
    await db.transaction((tx) => tx.execute("insert into mail values (" + id + ")"));
    writeSync(1, "committed");
  }
  await close();`;

test.skipIf(!hasStrace)("a new database is synced whole, and each commit follows a sync of the log", () => {
  const [folder, trace] = [folderForTest(), path.join(folderForTest(), "trace")];
  const writer = [process.execPath, "--import", "tsx", "--input-type=module", "--eval", WRITER, folder];
  execFileSync("strace", ["-y", "-e", "trace=fsync,pwrite64,write", "-o", trace, ...writer]);
  const [creation, rest] = fs.readFileSync(trace, "utf8").split('"ready"');

  for (const name of ["", "/ledger", "/ledger/PG_VERSION", "/ledger/global/pg_filenode.map"])
    expect(creation).toMatch(new RegExp(String.raw`fsync\(\d+<${folder}${name}>\) += 0`));
  const lastOnLog = (calls) => calls.split("\n").findLast((call) => call.includes("/pg_wal/"));
  expect(rest.split('"committed"').slice(0, -1).map(lastOnLog)).toEqual(
    Array(20).fill(expect.stringMatching(/^fsync\(.*= 0$/)),
  );
});

/** Makes one kind of call fail on the database's files, until the function that it gives is called. */
function fillDisk(call) {
  const full = vi.spyOn(fs, call).mockImplementation(() => {
    throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  });
  onTestFinished(() => full.mockRestore());
  return () => full.mockRestore();
}

test("a commit that cannot reach the disk is refused, and the database comes back with all the others", async () => {
  const { db, close } = await openEmbedded(folderForTest());
  onTestFinished(close);
  await db.execute(sql`create table mail (id int)`);
  const insert = (id) => db.transaction((tx) => tx.execute(sql`insert into mail values (${id})`));
  await insert(1);

  const makeRoom = fillDisk("writeSync");
  await expect(checkRoom(db)).rejects.toSatisfy(isDiskFull);
  const together = await Promise.allSettled([insert(2), insert(3), db.execute(sql`insert into mail values (4)`)]);
  makeRoom();
  expect(together.map(({ reason }) => isDatabaseUnavailable(reason))).toEqual([true, true, true]);
  await insert(5);

  const mend = fillDisk("fsyncSync");
  await expect(insert(6)).rejects.toSatisfy(isDatabaseUnavailable);
  mend();
  await checkRoom(db);
  expect(await query(db, sql`select id from mail where id <> 6 order by id`)).toEqual([{ id: 1 }, { id: 5 }]);
});
