import { existsSync, readFileSync } from "node:fs";
import path from "node:path";

const folder = process.env.SENDLEDGER_TEST_DATA ?? path.resolve(import.meta.dirname, "../../../shared/data");

/** The public data sets are not part of the repository. Tests that need them are reported as skipped without them. */
export const hasSharedData = existsSync(folder);

export const sharedPath = (name: string) => path.join(folder, name);

export const readSharedLines = (name: string) =>
  readFileSync(sharedPath(name), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
