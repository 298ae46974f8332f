import { expect, test } from "vitest";
import { importWithFault } from "../support/plant";

const MOST_SEEDS = 40;

const FAULTS = [
  {
    name: "trusting the keys of a provider that ignores them",
    file: "lib/ledger/rules.ts",
    replace: "deduplicationWindowMs ?? 0",
    by: "deduplicationWindowMs ?? 24 * HOUR",
    breaks: /sent twice|not marked/,
  },
  {
    name: "failing over while in doubt",
    file: "lib/policy/after-reply.ts",
    replace: "lanes.only(delivery.stream, attempt.provider)",
    by: 'lanes.only(delivery.stream, attempt.provider === "main" ? "relay" : "main")',
    firstSeed: 19,
    breaks: /sent twice|not marked/,
  },
  {
    name: "a retry that needs no consent",
    file: "lib/policy/after-request.ts",
    replace: "&& !request.acceptDuplicateRisk",
    by: "&& false",
    breaks: /sent twice/,
  },
  {
    name: "the attempt's number in its key",
    file: "lib/engine/dispatch/send.ts",
    replace: "providerKey(content.idempotencyKey, id, round)",
    by: "providerKey(content.idempotencyKey, id, delivery.attemptCount)",
    breaks: /round's key|sent twice|not marked/,
  },
  {
    name: "ignoring Retry-After",
    file: "lib/policy/retry.ts",
    replace: "waitMs !== null && waitMs > 0",
    by: "false",
    firstSeed: 17,
    breaks: /earlier than asked/,
  },
  {
    name: "a budget that never runs out",
    file: "lib/policy/retry.ts",
    replace: "attempts >= policy.attempts",
    by: "false",
    breaks: /past its budget/,
  },
  {
    name: "suppressing on a bare bounce",
    file: "lib/engine/reconcile/questions.ts",
    replace: 'settle(listed === "invalid_recipient")',
    by: "settle(true)",
    breaks: /suppressed without cause/,
  },
  {
    name: "leases that are never rescued",
    file: "lib/engine/dispatch/rescue.ts",
    replace: "if (expired.length === 0) return 0;",
    by: "return 0;",
    breaks: /is left sending/,
  },
  {
    name: "holding a provider for one sender",
    file: "lib/policy/pacing.ts",
    replace: 'scopeOf(reply) !== "provider") return null;',
    by: 'scopeOf(reply) !== "provider") return reply.scope === "sender" ? "credentials" : null;',
    firstSeed: 15,
    breaks: /no fault is about/,
  },
  {
    name: "slowing a provider for one recipient's deferral",
    file: "lib/policy/pacing.ts",
    replace: 'scopeOf(reply) !== "provider") return null;',
    by: 'scopeOf(reply) !== "provider") return reply.outcome === "deferred" ? "throttle" : null;',
    firstSeed: 9,
    breaks: /no fault is about/,
  },
  {
    name: "dropping a reply whose write failed",
    file: "lib/engine/dispatch/results.ts",
    replace: "this.#failed.set(result, { stopsClaims: true });",
    by: "",
    firstSeed: 5,
    breaks: /acceptance was dropped/,
  },
  {
    name: "mail that stays in review when its route returns",
    file: "lib/policy/transition.ts",
    replace: 'delivery.reason === "unroutable" ?',
    by: "false ?",
    firstSeed: 16,
    breaks: /come back with its route/,
  },
  {
    name: "mailing every copy again when one is retried",
    file: "lib/engine/dispatch/envelope.ts",
    replace: "[lead.id, ...followerIds].includes",
    by: "deliveryIds.includes",
    firstSeed: 2,
    breaks: /sent twice|not marked/,
  },
  {
    name: "retention that takes open messages",
    file: "lib/ledger/retention.ts",
    replace: "[...OPEN_STATES]",
    by: '["sending"]',
    firstSeed: 14,
    breaks: /is lost|lost its content/,
  },
];

test.each(FAULTS)("the simulation catches $name", async (fault) => {
  const { simulate } = await importWithFault("test/simulation/simulate.ts", fault);
  const search = async () => {
    // A first seed only saves time: it is one that is known to meet the fault.
    for (let tried = 0; tried < MOST_SEEDS; tried++) await simulate((fault.firstSeed ?? 1) + tried);
  };
  await expect(search()).rejects.toThrow(fault.breaks);
});
