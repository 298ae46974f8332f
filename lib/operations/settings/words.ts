import type { Reloaded } from "./effects";

export const tellValue = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

export function tellChange({ path, from, to }: Reloaded["changes"][number]): string {
  if (from === null) return `${path}: added ${tellValue(to)}`;
  if (to === null) return `${path}: removed`;
  // Two secrets look alike.
  return from === to ? `${path}: changed` : `${path}: ${tellValue(from)} → ${tellValue(to)}`;
}
