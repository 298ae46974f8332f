import { afterAll, beforeAll, expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { readEnvironment } from "@/lib/settings/environment";
import { resolveSettings } from "@/lib/settings/settings";
import { openWorld } from "@/test/support/world";
import { readRecording } from "./recording";
import { reportShadow } from "./report";
import { shadow } from "./shadow";

const DOWN = { kind: "unavailable" };
const SCRIPTS = {
  fine: [],
  slow: [{ kind: "throttle", retryAfter: "40" }],
  shaky: [DOWN, DOWN, DOWN],
  down: Array(6).fill(DOWN),
  retried: Array(7).fill(DOWN),
  lost: [{ kind: "lose_reply" }],
  unpaid: [{ kind: "account" }],
};

let world: Awaited<ReturnType<typeof openWorld>>;
let recording: ReturnType<typeof readRecording>;
const names = new Map();

beforeAll(async () => {
  world = await openWorld({ fakes: { main: { deduplicates: false, echo: true }, relay: {} } });
  for (const [name, steps] of Object.entries(SCRIPTS)) {
    world.fake.script(`${name}@example.com`, steps);
    const { id } = await world.send(`${name}@example.com`, {}, `order-of-${name}@example.com`);
    names.set(id, name);
    await world.drain();
    world.clock.advance(1);
    if (name === "retried") await world.post(`/messages/${id}/retry`);
    await world.drain();
  }
  world.clock.advance(10 * MINUTE);
  await world.reconcile();
  recording = readRecording(Buffer.from(JSON.stringify((await world.get("/recording")).body)), "replies.json");
});
afterAll(() => world.close());

function under(shipment, main = {}) {
  const { fakes } = world;
  const providers = { main: { ...fakes.main.settings, ...main }, relay: fakes.relay.settings };
  const environment = readEnvironment({ SENDLEDGER_URL: "http://ledger.test" });
  return shadow(recording, resolveSettings({ from: "a@example.com", providers, streams: { shipment } }, environment));
}

const brief = ({ differences }) =>
  differences
    .map(({ messageId, attempt, recorded, proposed, runsOut, acceptedAtAttempt }) =>
      [
        `${names.get(messageId)} ${attempt}: ${recorded.action} -> ${proposed.action}`,
        proposed.reason ?? proposed.provider,
        runsOut && "runs out",
        acceptedAtAttempt && `accepted at ${acceptedAtAttempt}`,
      ]
        .filter(Boolean)
        .join(", "),
    )
    .sort();

test("a recording has the real replies of troubled mail, and no address even where the provider echoed one", async () => {
  expect(recording.messages.map(({ id }) => names.get(id)).reverse()).toEqual(Object.keys(SCRIPTS).slice(1));
  expect(recording.messages.at(-1).replies).toMatchObject([
    { status: 429, waitMs: 40_000, body: expect.stringContaining("***@example.com") },
    { outcome: "accepted", decision: null },
  ]);
  expect(JSON.stringify(recording)).not.toMatch(/\w@/);
  expect((await world.get("/recording?limit=2")).body).toMatchObject({ complete: false, messages: { length: 2 } });
  expect((await world.get("/recording?stream=verification")).body.messages).toEqual([]);
});

test("the policy that made a recording differs in nothing, jitter and a person's retry included", () => {
  expect(under({})).toEqual({ messages: 6, decisions: 19, differences: [] });
  expect(shadow(recording, resolveSettings({}, readEnvironment({}))).differences).toEqual([]);
});

test.each([
  [
    { retry: { attempts: 3 } },
    [
      "down 3: retry -> review, attempts_exhausted",
      "retried 3: retry -> review, attempts_exhausted",
      "shaky 3: retry -> review, attempts_exhausted, accepted at 4",
    ],
  ],
  [{ retry: { attempts: 7 } }, ["down 6: review -> retry, runs out", "retried 6: review -> retry, runs out"]],
  [{ retry: { cap: "16s" } }, ["down 5: retry -> retry", "retried 5: retry -> retry"]],
  [
    { retry: { elapsed: "39s" } },
    [
      "down 5: retry -> review, deadline_exceeded",
      "retried 5: retry -> review, deadline_exceeded",
      "slow 1: retry -> review, retry_after_too_long, accepted at 2",
    ],
  ],
  [{ whenUnsure: "resend" }, ["lost 1: review -> send_again, runs out"]],
  [
    { providers: ["main", "relay"] },
    [
      "down 2: retry -> retry, relay, runs out",
      "retried 2: retry -> retry, relay, runs out",
      "shaky 2: retry -> retry, relay, runs out",
      "unpaid 1: review -> fail_over, relay, runs out",
    ],
  ],
])("under %j", (proposed, differences) => {
  const requests = world.fake.requests.length;
  expect(brief(under(proposed))).toEqual(differences);
  expect([world.fake.requests.length, world.fakes.relay.requests.length]).toEqual([requests, 0]);
});

test("trusting a provider's keys turns a doubt into a retry, and the report says where the recording runs out", () => {
  const result = under({}, { deduplicates: true });
  expect(brief(result)).toEqual(["lost 1: review -> retry, runs out"]);
  expect(reportShadow(result, true)).toMatch(
    /main no reply unknown +review +retry in 2s \(backoff\) +the recording runs out/,
  );
});

test.each([
  ["address,reason", /replies.json is not a recording.*sendledger record/],
  ['{"version":2}', /replies.json: version must be one of 1/],
])("%s is refused as a recording", (text, message) => {
  expect(() => readRecording(Buffer.from(text), "replies.json")).toThrow(message);
});
