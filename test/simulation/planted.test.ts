import { test } from "vitest";
import { HOUR } from "@/lib/base/clock";
import { importWithFault } from "../support/plant";

const MOST_SEEDS = 40;
/** Long enough to try them all, where a change has moved a fault away from its first seed. */
const SEARCH = { timeout: 900_000 };

const FAULTS = [
  {
    name: "trusting the keys of a provider that ignores them",
    guard: "a key is trusted only while its provider remembers it",
    part: "value",
    becomes: (window) => `${window} || ${23 * HOUR}`,
    breaks: /sent twice|not marked/,
  },
  {
    name: "failing over while in doubt",
    guard: "mail in doubt stays with its provider",
    part: "lastArgument",
    becomes: (provider) => `${provider} === "main" ? "relay" : "main"`,
    firstSeed: 23,
    breaks: /sent twice|not marked/,
  },
  {
    name: "a retry that needs no consent",
    guard: "a retry that may duplicate needs consent",
    part: "condition",
    becomes: "false",
    breaks: /sent twice/,
  },
  {
    name: "a new key for each attempt",
    guard: "every attempt of a round has the same key",
    part: "value",
    becomes: (key) => `${key} + crypto.randomUUID()`,
    breaks: /round's key|sent twice|not marked/,
  },
  {
    name: "ignoring Retry-After",
    guard: "the provider's wait comes before our own",
    part: "value",
    becomes: "false",
    firstSeed: 17,
    breaks: /earlier than asked/,
  },
  {
    name: "a budget that never runs out",
    guard: "no attempt goes past the budget",
    part: "condition",
    becomes: "false",
    breaks: /past its budget/,
  },
  {
    name: "suppressing on a bare bounce",
    guard: "a bare bounce suppresses only if the provider's list agrees",
    part: "comparison",
    becomes: "true",
    breaks: /suppressed without cause/,
  },
  {
    name: "leases that are never rescued",
    guard: "every lease that has run out is rescued",
    part: "value",
    becomes: "[]",
    firstSeed: 2,
    breaks: /is left sending/,
  },
  {
    name: "holding a provider for one sender",
    guard: "a failure stops only what it is about",
    part: "value",
    becomes: 'arguments[0].scope === "sender" ? "credentials" : null',
    firstSeed: 15,
    breaks: /no fault is about/,
  },
  {
    name: "slowing a provider for one recipient's deferral",
    guard: "a failure stops only what it is about",
    part: "value",
    becomes: 'arguments[0].outcome === "deferred" ? "throttle" : null',
    firstSeed: 9,
    breaks: /no fault is about/,
  },
  {
    name: "dropping a reply whose write failed",
    guard: "a reply is kept until it is written",
    part: "statement",
    becomes: "",
    firstSeed: 5,
    breaks: /acceptance was dropped/,
  },
  {
    name: "mail that stays in review when its route returns",
    guard: "mail comes back with its route",
    part: "condition",
    becomes: "false",
    firstSeed: 16,
    breaks: /come back with its route/,
  },
  {
    name: "mailing every copy again when one is retried",
    guard: "a retry mails only its own addresses",
    part: "value",
    becomes: "true",
    firstSeed: 2,
    breaks: /sent twice|not marked|acceptance was dropped/,
  },
  {
    name: "retention that takes open messages",
    guard: "open mail is never removed",
    part: "lastArgument",
    becomes: '["sending"]',
    firstSeed: 14,
    breaks: /is lost|lost its content/,
  },
];

const WHERE_FEATURES_CROSS = [
  {
    name: "a schedule that a repair forgets",
    guard: "a schedule holds until a person lifts it",
    part: "value",
    becomes: "0",
    firstSeed: 2,
    breaks: /left early/,
  },
  {
    name: "a gate that lets superseded mail pass",
    guard: "older mail never follows newer mail of its group",
    part: "condition",
    becomes: "false",
    firstSeed: 2,
    breaks: /after a newer one/,
  },
  {
    name: "newer mail that overtakes a request in doubt",
    guard: "newer mail waits for a request in doubt",
    part: "value",
    becomes: (query) => query.replace("in_doubt", "false"),
    firstSeed: 33,
    breaks: /after a newer one/,
  },
  {
    name: "cancelling mail that may have gone",
    guard: "mail that may have gone is never called cancelled",
    part: "call",
    becomes: "false",
    firstSeed: 2,
    breaks: /is called cancelled/,
  },
  {
    name: "an action on a copy that takes its message",
    guard: "an action on a copy takes no other address",
    part: "value",
    becomes: "[...arguments[1]]",
    breaks: /did not name/,
  },
  {
    name: "a restore that trusts the first provider",
    guard: "the lost history may have used any provider on the route",
    part: "comparison",
    becomes: "true",
    firstSeed: 39,
    breaks: /mailed twice/,
  },
  {
    name: "a copy's erasure that takes the content",
    guard: "only the first recipient's erasure takes the content",
    part: "condition",
    becomes: "true",
    firstSeed: 22,
    breaks: /than it counted/,
  },
];

/** A first seed only saves time: it is one that is known to meet the fault. */
async function search(run, { firstSeed = 1 }) {
  for (let tried = 0; tried < MOST_SEEDS; tried++) await run(firstSeed + tried);
}

test.concurrent.for(FAULTS)("the simulation catches $name", SEARCH, async (fault, { expect }) => {
  const { simulate } = await importWithFault("test/simulation/simulate.ts", fault);
  await expect(search(simulate, fault)).rejects.toThrow(fault.breaks);
});

test.concurrent.for(WHERE_FEATURES_CROSS)(
  "the crossing of features catches $name",
  SEARCH,
  async (fault, { expect }) => {
    const { cross } = await importWithFault("test/simulation/crossing.ts", fault);
    await expect(search(cross, fault)).rejects.toThrow(fault.breaks);
  },
);
