import { readFileSync } from "node:fs";

/** A file that a person edits. Their editor's byte-order mark and line endings must change nothing. */
export const readText = (file: string): string => new TextDecoder().decode(readFileSync(file)).replace(/\r\n?/g, "\n");
