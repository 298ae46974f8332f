import fc from "fast-check";
import { expect, test } from "vitest";
import { backoff, decideRetry } from "./retry";

const SEEDED = { seed: 11, numRuns: 500 };
const random = fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true });
const policy = fc
  .record({
    base: fc.integer({ min: 1, max: 10_000 }),
    extra: fc.nat(600_000),
    attempts: fc.integer({ min: 1, max: 20 }),
    elapsed: fc.integer({ min: 1, max: 3_600_000 }),
  })
  .map(({ extra, ...rest }) => ({ ...rest, cap: rest.base + extra }));

test("backoff doubles up to the cap", () => {
  expect([1, 2, 3, 4, 5, 6, 2000].map((n) => backoff({ base: 2000, cap: 32_000 }, n, 0))).toEqual([
    2000, 4000, 8000, 16_000, 32_000, 32_000, 32_000,
  ]);
});

test("jitter only adds, and at most a quarter", () => {
  fc.assert(
    fc.property(policy, fc.integer({ min: 1, max: 60 }), random, (rules, attempt, number) => {
      const ratio = backoff(rules, attempt, number) / backoff(rules, attempt, 0);
      expect(ratio).toBeGreaterThanOrEqual(1);
      expect(ratio).toBeLessThanOrEqual(1.25);
    }),
    SEEDED,
  );
});

test("no run of replies outlasts either budget, and an asked wait is kept exactly or not at all", () => {
  const waits = fc.array(fc.option(fc.integer({ min: 1, max: 900_000 })), { minLength: 20, maxLength: 20 });
  fc.assert(
    fc.property(policy, waits, random, (rules, asked, number) => {
      let elapsedMs = 0;
      const ended = asked.findIndex((waitMs, index) => {
        const decision = decideRetry(rules, { attempts: index + 1, elapsedMs, waitMs, random: number });
        if (!decision.retry) return true;
        expect(decision).toMatchObject(
          waitMs ? { delayMs: waitMs, delayReason: "retry_after" } : { delayReason: "backoff" },
        );
        elapsedMs += decision.delayMs;
        return false;
      });
      expect(ended).toBeGreaterThanOrEqual(0);
      expect(ended).toBeLessThan(rules.attempts);
      expect(elapsedMs).toBeLessThanOrEqual(rules.elapsed);
    }),
    SEEDED,
  );
});

test.each([
  [
    { attempts: 1, elapsedMs: 0, waitMs: 100_000 },
    { retry: true, delayMs: 100_000 },
  ],
  [
    { attempts: 1, elapsedMs: 0, waitMs: 181_000 },
    { retry: false, reason: "retry_after_too_long" },
  ],
  [
    { attempts: 2, elapsedMs: 179_000, waitMs: null },
    { retry: false, reason: "deadline_exceeded" },
  ],
  [
    { attempts: 5, elapsedMs: 0, waitMs: 1000 },
    { retry: false, reason: "attempts_exhausted" },
  ],
])("%j gives %j", (input, decision) => {
  expect(
    decideRetry({ base: 2000, cap: 32_000, attempts: 5, elapsed: 180_000 }, { ...input, random: 0 }),
  ).toMatchObject(decision);
});
