import { z } from "zod";

const UNITS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const RULE = "must be a duration above zero with a unit, such as 500ms, 2s, 3m, 24h or 90d";

/** Reads `2s` or `90d` as milliseconds. */
export const duration = z.string({ error: RULE }).transform((text, context): number => {
  const [, amount, unit = ""] = /^(\d{1,9}(?:\.\d+)?)\s*(ms|s|m|h|d)$/.exec(text.trim()) ?? [];
  const ms = Math.round(Number(amount) * (UNITS[unit] ?? 0));
  if (!(ms > 0)) context.addIssue({ code: "custom", message: RULE, input: text });
  return ms;
});

/** Writes milliseconds as the settings do, in the largest unit that fits exactly. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => ms % size === 0) ?? ["ms", 1];
  return `${ms / size}${unit}`;
}
