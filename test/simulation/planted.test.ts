import { expect, test } from "vitest";
import { importWithFault } from "../support/plant";

const MOST_SEEDS = 40;

const FAULTS = [
  {
    name: "trusting the keys of a provider that ignores them",
    file: "lib/ledger/deliveries/rules.ts",
    replace: "deduplicationWindowMs ?? 0",
    by: "deduplicationWindowMs ?? 24 * HOUR",
    breaks: /sent twice|not marked/,
  },
  {
    name: "failing over while in doubt",
    file: "lib/policy/after-reply.ts",
    replace: "onlyThrough(attempt.provider)",
    by: 'onlyThrough(attempt.provider === "main" ? "relay" : "main")',
    firstSeed: 19,
    breaks: /sent twice|not marked/,
  },
  {
    name: "a retry that needs no consent",
    file: "lib/policy/after-action.ts",
    replace: "&& !request.acceptDuplicateRisk",
    by: "&& false",
    breaks: /sent twice/,
  },
  {
    name: "the attempt's number in its key",
    file: "lib/engine/dispatch/send.ts",
    replace: "providerKey(content.idempotencyKey, first)",
    by: "providerKey(content.idempotencyKey, { ...first, round: first.attemptCount })",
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
    replace: "this.#failed.set(request, { stopsClaims: true });",
    by: "",
    firstSeed: 5,
    breaks: /acceptance was dropped/,
  },
  {
    name: "mail that stays in review when its route returns",
    file: "lib/policy/transition.ts",
    replace: 'reason === "unroutable" ?',
    by: "false ?",
    firstSeed: 16,
    breaks: /come back with its route/,
  },
  {
    name: "mailing every copy again when one is retried",
    file: "lib/engine/dispatch/envelope.ts",
    replace: "members.some(({ id }) => id === deliveryIds[index])",
    by: "true",
    firstSeed: 2,
    breaks: /sent twice|not marked|acceptance was dropped/,
  },
  {
    name: "retention that takes open messages",
    file: "lib/ledger/removal/retention.ts",
    replace: "[...OPEN_STATES]",
    by: '["sending"]',
    firstSeed: 14,
    breaks: /is lost|lost its content/,
  },
];

const WHERE_FEATURES_CROSS = [
  {
    name: "a schedule that a repair forgets",
    file: "lib/policy/gate.ts",
    replace: "(sendNow ? 0 : (sendAt ?? 0))",
    by: "0",
    breaks: /left early/,
  },
  {
    name: "a gate that lets superseded mail pass",
    file: "lib/policy/gate.ts",
    replace: "if (bars.superseded)",
    by: "if (false)",
    breaks: /after a newer one/,
  },
  {
    name: "newer mail that overtakes a request in doubt",
    file: "lib/ledger/deliveries/bars.ts",
    replace: "in_doubt and state <> 'needs_review'",
    by: "false",
    firstSeed: 33,
    breaks: /after a newer one/,
  },
  {
    name: "cancelling mail that may have gone",
    file: "lib/policy/after-action.ts",
    replace: "|| mayHaveGone(delivery)",
    by: "",
    breaks: /is called cancelled/,
  },
  {
    name: "an action on a copy that takes its message",
    file: "lib/operations/review/action.ts",
    replace: "return [row];",
    by: "return [...company];",
    breaks: /did not name/,
  },
  {
    name: "a restore that trusts the first provider",
    file: "lib/operations/maintenance/after-restore.ts",
    replace: "providers.length === 1",
    by: "true",
    firstSeed: 33,
    breaks: /mailed twice/,
  },
  {
    name: "a copy's erasure that takes the content",
    file: "lib/ledger/removal/erase-copy.ts",
    replace: "if (isFirst(row, others)) await forgetMessage",
    by: "if (true) await forgetMessage",
    firstSeed: 7,
    breaks: /than it counted/,
  },
];

/** A first seed only saves time: it is one that is known to meet the fault. */
async function search(run, { firstSeed = 1 }) {
  for (let tried = 0; tried < MOST_SEEDS; tried++) await run(firstSeed + tried);
}

test.each(FAULTS)("the simulation catches $name", async (fault) => {
  const { simulate } = await importWithFault("test/simulation/simulate.ts", fault);
  await expect(search(simulate, fault)).rejects.toThrow(fault.breaks);
});

test.each(WHERE_FEATURES_CROSS)("the crossing of features catches $name", async (fault) => {
  const { cross } = await importWithFault("test/simulation/crossing.ts", fault);
  await expect(search(cross, fault)).rejects.toThrow(fault.breaks);
});
