import { readFileSync } from "node:fs";
import { SettingsError } from "./errors";

/** What stands in the text for a byte that is not UTF-8. */
export const NOT_UTF8 = "\uFFFD";

/** A file that a person edits. Their editor's byte-order mark and line endings must change nothing. */
export function readText(file: string): string {
  const text = new TextDecoder().decode(readFileSync(file)).replace(/\r\n?/g, "\n");
  // UTF-16, which PowerShell's `>` writes, would otherwise read as a file that sets nothing.
  if (text.includes("\0")) throw new SettingsError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}
