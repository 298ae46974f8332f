import { expect, test } from "vitest";
import { Bucket } from "@/bench/rig/limit";
import { MINUTE, SECOND } from "@/lib/base/clock";
import { learn } from "./learn-pace";
import { allowance, FRESH_PACE, spend } from "./pacing";

const IN_FLIGHT = 32;
const REPLY_TIMES_MS = [20, 40, 60, 80, 100, 120];

/** A backlog's first 40 s at a provider with this limit. */
function backlog(limit, replyMs) {
  const bucket = new Bucket();
  const inFlight = [];
  let pace = FRESH_PACE;
  let accepted = 0;
  let refused = 0;
  for (let now = MINUTE; now < MINUTE + 40 * SECOND; now++) {
    while (inFlight[0]?.at <= now) pace = learn(pace, inFlight.shift());
    while (inFlight.length < IN_FLIGHT && allowance(pace, null, now).count > 0) {
      pace = spend(pace, null, 1, now);
      const outcome = bucket.admits(limit, now) ? "accepted" : "throttled";
      if (outcome === "accepted") accepted++;
      else refused++;
      inFlight.push({ outcome, waitMs: SECOND, probing: null, startedAt: now, at: now + replyMs });
    }
  }
  return { used: accepted / (40 * limit.perSecond), refused: refused / (accepted + refused) };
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
