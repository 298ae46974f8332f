import { randomBytes } from "node:crypto";
import { v7 } from "uuid";
import { fewRandomBytes } from "./random";

let sequence = 0;

/** A UUID that sorts by the given time, then by order of making: lists page by id alone. */
export function newId(now: number): string {
  sequence = (sequence + 1) % 2 ** 31;
  return v7({ msecs: now, seq: sequence, random: fewRandomBytes(16) });
}

/** Sorts before every id made at `time` or later, which turns a range of time into a range of the primary key. */
export function firstIdAt(time: number): string {
  const hex = Math.max(0, Math.floor(time)).toString(16).padStart(12, "0");
  return `${hex.slice(0, 8)}-${hex.slice(8)}-0000-0000-000000000000`;
}

export function isId(text: string): boolean {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text);
}

/** The prefix (a verification link, an API key) lets redaction and secret scanners recognise it. */
export function newToken(prefix: "slv" | "slk"): string {
  return `${prefix}_${randomBytes(32).toString("base64url")}`;
}

/** When an id was made. */
export const timeOf = (id: string): number => Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16);
