import { SECOND } from "@/lib/base/clock";
import type { Step } from "@/lib/providers/fake/server";

export interface FixtureRecord {
  /** The part of its address before the `@`. */
  name: string;
  kind: "accepted" | "invalid" | "throttled" | "spent";
  /** The wait that its 429 asks for, if it asks validly. */
  waitMs?: number;
  /** The provider's answer to a request, by how many came before it. */
  answer(earlier: number, now: number): Step;
}

const ACCEPT: Step = { kind: "accept" };

const times = (count: number, make: (number: number) => FixtureRecord): FixtureRecord[] =>
  Array.from({ length: count }, (_, index) => make(index + 1));

function throttledOnce(name: string, retryAfter: (now: number) => string | undefined, waitMs?: number): FixtureRecord {
  return {
    name,
    kind: "throttled",
    waitMs,
    answer: (earlier, now) => (earlier === 0 ? { kind: "throttle", retryAfter: retryAfter(now) } : ACCEPT),
  };
}

/** No record here slows another, so they are sent together. */
export const PROMPT_RECORDS: readonly FixtureRecord[] = [
  ...times(10, (number) => ({ name: `accepted-${number}`, kind: "accepted", answer: () => ACCEPT })),
  ...times(10, (number) => ({
    name: `invalid-${number}`,
    kind: "invalid",
    answer: () => ({ kind: "invalid_recipient" }),
  })),
];

/** A 429 pauses the whole provider, so these are sent one at a time: each wait is then that record's own. */
export const THROTTLED_RECORDS: readonly FixtureRecord[] = [
  ...times(5, (number) => throttledOnce(`seconds-${number}`, () => String(number + 4), (number + 4) * SECOND)),
  ...times(5, (number) => {
    const waitMs = (number + 9) * SECOND;
    return throttledOnce(`date-${number}`, (now) => new Date(now + waitMs).toUTCString(), waitMs);
  }),
  throttledOnce("missing-header", () => undefined),
  throttledOnce("malformed-header", () => "soon"),
  // Last, so that no later acceptance lets `recovery: automatic` release it.
  { name: "spent-budget", kind: "spent", answer: () => ({ kind: "throttle" }) },
];
