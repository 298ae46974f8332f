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
    guard: "a refusal carries the wait that it asks for",
    part: "value",
    becomes: "null",
  },
  {
    rule: 2,
    name: "backoff without its cap",
    guard: "backoff stops growing at its cap",
    part: "firstArgument",
    becomes: "Infinity",
  },
  {
    rule: 3,
    name: "a new key for each attempt",
    guard: "every attempt of a round has the same key",
    part: "value",
    becomes: (key) => `${key} + crypto.randomUUID()`,
  },
  {
    rule: 4,
    name: "suppressing when 429s have spent the budget",
    guard: "a spent budget goes to review, and blames no address",
    part: "value",
    becomes: (effect) => `{ ...${effect}, suppress: true }`,
  },
  {
    rule: 5,
    name: "an adapter that misreads the provider's list",
    guard: "the list's reason says whether a bounce suppresses",
    part: "value",
    becomes: "null",
  },
  {
    rule: 6,
    name: "closing a message whose budget is spent",
    guard: "a spent budget goes to review, and blames no address",
    part: "call",
    becomes: (review) => `{ ...${review}, state: "closed" }`,
  },
  {
    rule: 7,
    name: "storing only the start of a reply",
    guard: "a person can read what the provider said",
    part: "value",
    becomes: (body) => `${body}.slice(0, 20)`,
  },
  {
    rule: 8,
    name: "queueing a message again after its retry succeeds",
    guard: "evidence moves only the round that it is about",
    part: "statement",
    becomes: 'if (arguments[0].attemptCount === 2) return { set: { state: "pending_delivery", dueAt: arguments[2] } };',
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
