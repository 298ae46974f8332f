import { expect, test } from "vitest";
import { calendarIn } from "./days";

test.each([
  ["Asia/Kathmandu", "2026-01-15", "2026-01-14T18:15:00.000Z"],
  ["Pacific/Kiritimati", "2026-01-15", "2026-01-14T10:00:00.000Z"],
  ["Pacific/Pago_Pago", "2026-01-15", "2026-01-15T11:00:00.000Z"],
  // Midnight is skipped in the first, and comes twice in the second.
  ["America/Havana", "2024-03-10", "2024-03-10T05:00:00.000Z"],
  ["America/Havana", "2024-11-03", "2024-11-03T04:00:00.000Z"],
])("in %s, %s starts at %s", (zone, day, start) => {
  expect(new Date(calendarIn(zone).startOf(day)).toISOString()).toBe(start);
});
