import { writeFileSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { folderForTest } from "@/test/support/processes";
import { readBackup } from "./backup";

async function readAll(file) {
  const lines = [];
  for await (const line of readBackup(file)) lines.push(line);
  return lines;
}

test("a backup is refused with the cause, wherever it was cut", async () => {
  const file = path.join(folderForTest(), "backup");
  const lines = Array.from({ length: 2000 }, (_, index) => ({ index, text: "x".repeat(index % 300) }));
  const whole = gzipSync(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  writeFileSync(file, whole);
  expect(await readAll(file)).toEqual(lines);
  for (let length = whole.length - 1; length > 0; length -= 199) {
    writeFileSync(file, whole.subarray(0, length));
    await expect(readAll(file), `cut at ${length}`).rejects.toThrow("backup: unexpected end of file");
    // A restore that refuses the first line reads no further, and the cut must not be thrown after it has gone.
    const reader = readBackup(file);
    await reader.next().catch(() => {});
    await reader.return();
  }
});

test("a backup that is missing, or is a folder, is refused with the cause", async () => {
  const folder = folderForTest();
  await expect(readAll(path.join(folder, "none"))).rejects.toThrow("no such file");
  await expect(readAll(folder)).rejects.toThrow("EISDIR");
});
