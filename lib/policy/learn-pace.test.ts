import { expect, test } from "vitest";
import { MINUTE, SECOND } from "@/lib/base/clock";
import { learn } from "./learn-pace";
import { allowance, FRESH_PACE, spend } from "./pacing";

const IN_FLIGHT = 32;
const REPLY_TIMES_MS = [20, 40, 60, 80, 100, 120];

/** A backlog's first 40 s at a provider with a bucket of `burst`, or with none a count for each whole second. */
function backlog({ perSecond, burst }, replyMs) {
  const inFlight = [];
  let pace = FRESH_PACE;
  let tokens = burst ?? perSecond;
  let accepted = 0;
  let refused = 0;
  for (let now = MINUTE; now < MINUTE + 40 * SECOND; now++) {
    if (burst) tokens = Math.min(burst, tokens + perSecond / SECOND);
    else if (now % SECOND === 0) tokens = perSecond;
    while (inFlight[0]?.at <= now) pace = learn(pace, inFlight.shift());
    while (inFlight.length < IN_FLIGHT && allowance(pace, undefined, now).count > 0) {
      pace = spend(pace, undefined, 1, now);
      const outcome = tokens >= 1 ? "accepted" : "throttled";
      if (outcome === "accepted") [tokens, accepted] = [tokens - 1, accepted + 1];
      else refused++;
      inFlight.push({ outcome, waitMs: SECOND, probing: null, startedAt: now, at: now + replyMs });
    }
  }
  return { used: accepted / (40 * perSecond), refused: refused / (accepted + refused) };
}

test.each([
  { perSecond: 100, burst: 100 },
  { perSecond: 100, burst: 10 },
  { perSecond: 300, burst: 30 },
  { perSecond: 100, burst: undefined },
])("a backlog uses three quarters of $perSecond a second in bursts of $burst, with few refusals", (limit) => {
  for (const replyMs of REPLY_TIMES_MS) {
    const { used, refused } = backlog(limit, replyMs);
    expect(used, `replies in ${replyMs} ms`).toBeGreaterThan(0.75);
    expect(refused, `replies in ${replyMs} ms`).toBeLessThan(0.05);
  }
});
