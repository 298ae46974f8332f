import type { Reloaded } from "./effects";

const isSection = (value: unknown): value is object =>
  typeof value === "object" && value !== null && (!Array.isArray(value) || value.some(isSection));

const tellValue = (value: unknown): string => (Array.isArray(value) ? value.join(", ") || "none" : String(value));

/** Each setting under `value`, with its path from there. */
export function leavesOf(value: unknown, path: string[] = []): [path: string, value: string][] {
  if (!isSection(value)) return [[path.join("."), tellValue(value)]];
  const parts = Object.entries(value);
  return parts.length > 0
    ? parts.flatMap(([key, part]) => leavesOf(part, [...path, key]))
    : [[path.join("."), "the defaults"]];
}

export function tellChange({ path, from, to }: Reloaded["changes"][number]): string {
  if (from === null) return isSection(to) ? `${path}: added` : `${path}: set to ${tellValue(to)}`;
  if (to === null) return `${path}: removed`;
  // Two secrets look alike, and a section is too long for a line.
  return from === to || isSection(from) || isSection(to)
    ? `${path}: changed`
    : `${path}: ${tellValue(from)} → ${tellValue(to)}`;
}

/** What `tellChange` leaves out: each setting of a new section. A stream has dozens, nearly all of them defaults. */
export const tellAdded = ({ path, to }: Reloaded["changes"][number]): string[] =>
  isSection(to) ? leavesOf(to, [path]).map((leaf) => leaf.join(": ")) : [];
