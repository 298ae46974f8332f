import { expect, test } from "vitest";
import { ANN, providerForTest } from "@/test/support/provider";
import { worldForTest } from "@/test/support/world";

const envoy = (reason) => `upstream connect error or disconnect/reset before headers. reset reason: ${reason}`;
const answer = (body) => ({ kind: "raw", status: 503, body });

test.each([
  [envoy("connection termination"), "unknown"],
  [envoy("remote reset"), "unknown"],
  [envoy("protocol error"), "unknown"],
  ["upstream connect error or disconnect/reset before headers", "unknown"],
  ["<h1>Error 503 first byte timeout</h1>", "unknown"],
  ['{"message":"The upstream request timed out"}', "unknown"],
  ["read tcp 192.0.2.1:443: connection reset by peer", "unknown"],
  [envoy("remote connection failure, transport failure reason: delayed connect error: 111"), "unavailable"],
  [envoy("connection timeout"), "unavailable"],
  [envoy("overflow"), "unavailable"],
  ["dial tcp 192.0.2.1:443: i/o timeout", "unavailable"],
  ["no healthy upstream", "unavailable"],
  ['<script>poll({ timeout: 5 })</script><p class="timeout">Down for maintenance</p>', "unavailable"],
  ["", "unavailable"],
])("where nothing deduplicates, a 503 with %j is %s", async (body, outcome) => {
  for (const [type, settings] of [["sendgrid"], ["resend", { deduplicates: false }]]) {
    const { fake, send } = await providerForTest(type, settings);
    fake.script(ANN, [answer(body)]);
    expect((await send()).outcome, type).toBe(outcome);
  }
});

async function afterTwo(step, type) {
  const world = await worldForTest({
    fakes: { main: { type }, spare: { type: "postmark" } },
    settings: { streams: { shipment: { providers: ["main", "spare"] } } },
  });
  world.fake.script(ANN, [step, step]);
  const { id } = await world.send(ANN);
  await world.drain();
  const { state, attempts } = await world.message(id);
  return { state, firstDelayMs: attempts[0].delayMs, through: attempts.map(({ provider }) => provider) };
}

test.each(["infrai", "resend"])("at %s, a gateway's 503 is repeated there, and its own fails over", async (type) => {
  const soon = { state: "accepted", firstDelayMs: expect.toSatisfy((ms) => ms >= 2000 && ms <= 2500) };
  expect(await afterTwo(answer("Service Unavailable"), type)).toEqual({ ...soon, through: ["main", "main", "main"] });
  expect(await afterTwo({ kind: "unavailable" }, type)).toEqual({ ...soon, through: ["main", "main", "spare"] });
});

test("where nothing deduplicates, mail whose connection was reset waits for evidence", async () => {
  expect(await afterTwo(answer(envoy("connection termination")), "sendgrid")).toMatchObject({
    state: "unconfirmed",
    through: ["main"],
  });
});
