import fc from "fast-check";
import { expect, test } from "vitest";
import { LONGEST_WAIT_MS, parseRetryAfter } from "./retry-after";

const NOW = Date.UTC(2026, 10, 6, 8, 49, 7);
const SEEDED = { seed: 7, numRuns: 300 };

test.each([
  ["0.129", 1000],
  ["299.997", 300_000],
  [" 12 ", 12_000],
  ["9999999999", 9_999_999_999_000],
  ["9".repeat(400), LONGEST_WAIT_MS],
  ["Fri, 06 Nov 2026 08:49:37 GMT", 30_000],
  ["Friday, 06-Nov-26 08:49:37 GMT", 30_000],
  ["Fri Nov  6 08:49:37 2026", 30_000],
])("%j asks for %d ms", (value, ms) => {
  expect(parseRetryAfter(value, NOW)).toBe(ms);
});

test.each([
  "0",
  "0.0",
  "-5",
  "",
  " ",
  "soon",
  "1e3",
  "0x10",
  "5, 5",
  "2026-11-07",
  "Fri, 31 Nov 2026 08:49:37 GMT",
  "Fri, 06 Nov 2026 08:49:07 GMT",
  "Sunday, 06-Nov-94 08:49:37 GMT",
  null,
  undefined,
])("%j asks for nothing", (value) => {
  expect(parseRetryAfter(value, NOW)).toBeNull();
});

function forms(time) {
  const [, day, month, year, clock] = new Date(time).toUTCString().split(" ");
  const weekday = new Date(time).toLocaleDateString("en", { weekday: "long", timeZone: "UTC" });
  return [
    new Date(time).toUTCString(),
    `${weekday}, ${day}-${month}-${year.slice(2)} ${clock} GMT`,
    `${weekday.slice(0, 3)} ${month} ${String(Number(day)).padStart(2)} ${clock} ${year}`,
  ];
}

test("every date form gives the server's own wait, however far its clock is from ours", () => {
  fc.assert(
    fc.property(
      fc.integer({ min: -400 * 86_400, max: 400 * 86_400 }),
      fc.integer({ min: 1, max: 86_400 * 30 }),
      (skew, wait) => {
        const serverNow = NOW + skew * 1000;
        for (const date of forms(serverNow + wait * 1000)) {
          expect(parseRetryAfter(date, NOW, new Date(serverNow).toUTCString())).toBe(wait * 1000);
        }
      },
    ),
    SEEDED,
  );
});

test("seconds round up, never down", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 10_000_000 }), (ms) => {
      const wait = parseRetryAfter((ms / 1000).toFixed(3), NOW);
      expect(wait - ms).toBeGreaterThanOrEqual(0);
      expect(wait - ms).toBeLessThan(1000);
    }),
    SEEDED,
  );
});

test("any text gives either nothing or a wait that makes a valid time", () => {
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.double().map(String)), (text) => {
      const wait = parseRetryAfter(text, NOW);
      expect(wait === null || (wait > 0 && !Number.isNaN(new Date(NOW + wait).getTime()))).toBe(true);
    }),
    SEEDED,
  );
});
