import { existsSync } from "node:fs";
import { parse } from "dotenv";
import { SettingsError } from "@/lib/base/errors";
import { NOT_UTF8, readText } from "@/lib/base/read-text";
import type { Variables } from "./environment";

/** Adds what the file sets and the environment does not. Node's own parser loses a name after a BOM or a line of blanks. */
export function loadDotenv(file = ".env", variables: Variables = process.env): void {
  if (!existsSync(/* turbopackIgnore: true */ file)) return;
  for (const [name, value] of Object.entries(parse(readText(file)))) {
    if (value.includes(NOT_UTF8)) throw new SettingsError(`${file}: ${name} is not UTF-8. Save the file as UTF-8.`);
    variables[name] ??= value;
  }
}
