import fc from "fast-check";
import { expect, test } from "vitest";
import { EVIDENCE } from "./delivery";
import { transition } from "./transition";

const rules = {
  now: 1000,
  random: 0,
  retry: { base: 2000, cap: 32_000, attempts: 5, elapsed: 180_000 },
  whenUnsure: "review",
  providers: ["main"],
  keyWindowMs: () => 0,
  credentialOf: () => null,
  evidenceWindowMs: () => 30_000,
};
const doubted = {
  id: "m",
  version: 1,
  state: "unconfirmed",
  reason: null,
  round: 2,
  evidence: null,
  inDoubt: true,
  providerMessageId: null,
  attemptCount: 1,
};
const after = (delivery, facts) => facts.reduce((current, fact) => transition(current, fact, rules).after, delivery);
const evidence = (name, round = 2) => ({ kind: "evidence", round, evidence: name });
const shown = ({ state, reason, statusClass, inDoubt }) => ({ state, reason, statusClass, inDoubt });

test("every order and repetition of a set of evidence gives one state", () => {
  const shuffledWithRepeats = fc
    .subarray([...EVIDENCE], { minLength: 1 })
    .chain((set) => fc.tuple(fc.constant(set), fc.shuffledSubarray([...set, ...set], { minLength: set.length * 2 })));
  fc.assert(
    fc.property(shuffledWithRepeats, ([set, shuffled]) => {
      expect(
        shown(
          after(
            doubted,
            shuffled.map((name) => evidence(name)),
          ),
        ),
      ).toEqual(
        shown(
          after(
            doubted,
            set.map((name) => evidence(name)),
          ),
        ),
      );
    }),
    { seed: 3, numRuns: 500 },
  );
});

test.each([
  [["delivered", "accepted"], "delivered", null],
  [["refused", "delivered"], "needs_review", "refused"],
  [["invalid_recipient", "refused"], "undeliverable", "invalid_recipient"],
  [["confirmed", "invalid_recipient"], "delivered", null],
])("%j leaves it %s", (names, state, reason) => {
  expect(
    after(
      doubted,
      names.map((name) => evidence(name)),
    ),
  ).toMatchObject({ state, reason, inDoubt: false });
});

test("evidence does not change another round, and a late failure changes nothing", () => {
  expect(after(doubted, [evidence("invalid_recipient", 1)])).toBe(doubted);
  expect(after(doubted, [{ kind: "failure", number: 1, outcome: "unavailable" }])).toBe(doubted);
});

test("mail is never delivered before it was accepted", () => {
  const times = (at) => after(doubted, [evidence("accepted"), { ...evidence("delivered"), at }]);
  expect(times(990)).toMatchObject({ acceptedAt: 1000, deliveredAt: 1000 });
  expect(times(1010)).toMatchObject({ acceptedAt: 1000, deliveredAt: 1010 });
});

test("closed mail that went shows it, and a failure leaves it closed in whichever order the evidence comes", () => {
  const closed = { ...doubted, state: "closed", reason: "dismissed" };
  expect(after(closed, [evidence("delivered")])).toMatchObject({ state: "delivered", inDoubt: false });
  for (const names of [["refused"], ["accepted", "refused"], ["invalid_recipient", "accepted"]])
    expect(
      after(
        closed,
        names.map((name) => evidence(name)),
      ),
    ).toMatchObject({ state: "closed", reason: "dismissed" });
});

test.each([
  [false, 2],
  [true, 3],
])("with its request broken %s, the copy that whenUnsure allows goes in round %d", (broken, round) => {
  const silent = { ...doubted, spentAttempts: 1 };
  const { after } = transition(silent, { kind: "no_evidence" }, { ...rules, whenUnsure: "resend" });
  const checked = transition(after, { kind: "check", broken }, rules).after;
  expect(checked).toMatchObject({ state: "pending_delivery", round, mayRepeat: true, possibleDuplicate: true });
});
