import { createReadStream, createWriteStream } from "node:fs";
import { rename } from "node:fs/promises";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import type { Db } from "@/db/database";
import { type DumpLine, dump } from "@/db/dump";
import { rootCause } from "@/lib/base/errors";

/** Writes the whole ledger as gzipped JSON lines. What is sealed in the ledger stays sealed in the file. */
export async function writeBackup(db: Db, file: string): Promise<void> {
  // Under another name until it is whole, so that a failure cannot spoil an earlier backup.
  const partial = `${file}.partial`;
  await db.transaction(
    async (tx) => {
      async function* text(): AsyncGenerator<string> {
        for await (const line of dump(tx)) yield `${JSON.stringify(line)}\n`;
      }
      await pipeline(text, createGzip(), createWriteStream(partial, { mode: 0o600, flush: true }));
    },
    { isolationLevel: "repeatable read" },
  );
  await rename(partial, file);
}

export async function* readBackup(file: string): AsyncGenerator<DumpLine> {
  const input = createGunzip();
  // A failure reaches the loop through `input`. With `compose`, that of a file cut short is an uncaught exception.
  pipeline(createReadStream(file), input).catch(() => {});
  const lines = createInterface({ input });
  try {
    for await (const line of lines) yield JSON.parse(line);
  } catch (error) {
    const { code, message } = rootCause(error);
    throw new Error(`${file} cannot be read as a Sendledger backup: ${code ? message : "it holds something else"}.`);
  } finally {
    // Left open, it would read on after a refusal, and throw a later failure where nobody listens.
    lines.close();
    input.destroy();
  }
}
