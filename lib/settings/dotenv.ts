import { existsSync } from "node:fs";
import { parse } from "dotenv";
import { SettingsError } from "@/lib/base/errors";
import { NOT_UTF8, readText } from "@/lib/base/read-text";
import type { Variables } from "./environment";

/** Node's own parser loses a name after a BOM or a line of blanks. */
function readDotenv(file: string): Variables {
  if (!existsSync(/* turbopackIgnore: true */ file)) return {};
  const written = parse(readText(file));
  for (const [name, value] of Object.entries(written)) {
    if (value.includes(NOT_UTF8)) throw new SettingsError(`${file}: ${name} is not UTF-8. Save the file as UTF-8.`);
  }
  return written;
}

/** Adds what the file sets and the environment does not. */
export function loadDotenv(file = ".env", variables: Variables = process.env): void {
  for (const [name, value] of Object.entries(readDotenv(file))) variables[name] ??= value;
}

/**
 * Gives a function that reads the variables as a new start would find them. One that has the file's value now is taken
 * to have come from the file, whether we loaded it, or Next, or systemd.
 */
export function variablesReader(file = ".env", variables: Variables = process.env): () => Variables {
  const atStart = readDotenv(file);
  const inherited = Object.fromEntries(Object.entries(variables).filter(([name, value]) => atStart[name] !== value));
  return () => ({ ...readDotenv(file), ...inherited });
}
