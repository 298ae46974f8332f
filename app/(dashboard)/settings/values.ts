import { tellValue } from "@/lib/operations/settings/words";

const isSection = (value: unknown): value is object =>
  typeof value === "object" && value !== null && (!Array.isArray(value) || value.some(isSection));

function spell(value: unknown): string {
  if (!Array.isArray(value)) return tellValue(value);
  return value.length > 0 ? value.join(", ") : "none";
}

/** Each setting under `value`, with its path from there. */
export function leavesOf(value: unknown, path: string[] = []): [path: string, value: string][] {
  if (!isSection(value)) return [[path.join("."), spell(value)]];
  const parts = Object.entries(value);
  return parts.length > 0
    ? parts.flatMap(([key, part]) => leavesOf(part, [...path, key]))
    : [[path.join("."), "the defaults"]];
}
