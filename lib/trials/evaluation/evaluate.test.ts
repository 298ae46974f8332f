import { expect, onTestFinished, test } from "vitest";
import { openPostgres } from "@/db/postgres";
import { resolveStream, streamSettings } from "@/lib/settings/streams";
import { databaseForTest } from "@/test/support/database";
import { importWithFault } from "@/test/support/plant";
import { evaluate } from "./evaluate";

/** One provider's leg. It runs on the test server, which is quicker to have than an embedded database. */
async function legOf(type, written = {}, run = evaluate) {
  const database = await openPostgres(await databaseForTest({ empty: true }));
  onTestFinished(database.close);
  const stream = resolveStream("shipment", streamSettings.parse(written), []);
  const [leg] = await run({ types: [type], stream, database });
  return { ...leg, failed: leg.rules.filter(({ result }) => result === "fail").map(({ rule }) => rule) };
}

const FAULTS = [
  {
    rule: 1,
    name: "an adapter that drops Retry-After",
    file: "lib/providers/http/reply.ts",
    replace: "retryAfterOf(exchange, now) ?? reading.waitMs ?? null",
    by: "null",
  },
  {
    rule: 2,
    name: "backoff without its cap",
    file: "lib/policy/retry.ts",
    replace: "Math.min(policy.cap, ",
    by: "Math.min(Infinity, ",
  },
  {
    rule: 3,
    name: "the attempt's number in its key",
    file: "lib/engine/dispatch/send.ts",
    replace: "providerKey(content.idempotencyKey, first)",
    by: "providerKey(content.idempotencyKey, { ...first, round: first.attemptCount })",
  },
  {
    rule: 4,
    name: "suppressing when 429s have spent the budget",
    file: "lib/policy/after-reply.ts",
    replace: "{ set: toReview(decision.reason) }",
    by: "{ set: toReview(decision.reason), suppress: true }",
  },
  {
    rule: 5,
    name: "an adapter that misreads the provider's list",
    file: "lib/providers/infrai/suppressions.ts",
    replace: "data.suppressed ? reasonOf(data.reason) : null",
    by: "null",
  },
  {
    rule: 6,
    name: "closing a message whose budget is spent",
    file: "lib/policy/after-reply.ts",
    replace: "{ set: toReview(decision.reason) }",
    by: '{ set: { ...toReview(decision.reason), state: "closed" } }',
  },
  {
    rule: 7,
    name: "storing only the start of a reply",
    file: "lib/engine/dispatch/settle.ts",
    replace: "body: reply.body,",
    by: "body: reply.body.slice(0, 20),",
  },
  {
    rule: 8,
    name: "queueing a message again after its retry succeeds",
    file: "lib/policy/evidence.ts",
    replace: "if (round !== delivery.round) return {};",
    by: `if (delivery.attemptCount === 2) return { set: { state: "pending_delivery", dueAt: now } };`,
    // The extra request has no backoff before it either.
    also: [2],
  },
];

test.each(FAULTS)("rule $rule fails on $name", async ({ rule, also = [], ...fault }) => {
  const planted = await importWithFault("lib/trials/evaluation/evaluate.ts", fault);
  const { failed } = await legOf("infrai", { retry: { cap: "4s", attempts: 4 } }, planted.evaluate);
  expect(failed).toEqual([...also, rule]);
});

test.each([
  [{ retry: { cap: "4s", attempts: 4 } }, 48],
  [{ retry: { base: "100ms", cap: "1s", attempts: 9, timeout: "1ms" }, recovery: "automatic" }, 53],
  [{ retry: { attempts: 50, elapsed: "1m" }, suppression: "observe" }, 49],
])("the sound engine passes under %j", async (policy, requests) => {
  expect(await legOf("infrai", policy)).toMatchObject({ messages: 33, requests, failed: [] });
});

test("a policy that cannot wait as long as it is asked to fails rule 1, and is told why", async () => {
  const { failed, rules } = await legOf("resend", { retry: { elapsed: "13s" } });
  expect(failed).toEqual([1]);
  expect(rules[0].faults).toEqual(["date-5 was not tried again, and is needs_review (retry_after_too_long)"]);
});
