import { describe, expect, test } from "vitest";
import { DAY, MINUTE, SECOND } from "@/lib/base/clock";
import { watchedWorld } from "@/test/support/alerts";
import { auditTrail, signedInAs } from "@/test/support/people";

const PAGERDUTY = { type: "pagerduty", routingKey: "0123456789abcdef0123456789abcdef" };
const RULE = "pending_verification_age";

/** One person's link is past its threshold, behind a paused stream. No rule has been asked yet. */
async function stuckWorld(options?) {
  const world = await watchedWorld(options);
  await world.post("/streams/verification/pause");
  await world.verify("ann@example.com");
  world.clock.advance(3 * MINUTE);
  await world.ctx.db.execute(`insert into passes values ('dispatch', now() + interval '100 years')`);
  const recover = async () => {
    await world.post("/streams/verification/resume");
    await world.live(45 * SECOND);
  };
  return { ...world, recover };
}

test("an outage raises one alert from three processes, which lists who waits and resolves by itself", async () => {
  const world = await watchedWorld();
  const others = [await world.openProcess(), await world.openProcess()];
  const each = () => Promise.all([world, ...others].map(world.watch));
  world.fake.respond(() => ({ kind: "unavailable" }));
  const waiting = await Promise.all([..."abcdefgh"].map((name) => world.verify(`${name}@example.com`)));

  await world.live(165 * SECOND);
  expect(world.heard()).toEqual([]);
  world.clock.advance(15 * SECOND);
  await each();
  const [alert] = world.receivers[0].bodies();
  expect(world.receivers[0].bodies()).toMatchObject([
    {
      rule: RULE,
      state: "firing",
      summary:
        "8 people cannot finish signing up, the first since 2026-01-15 12:00 UTC. " +
        "No link has gone out to them, because main is down (answering 503).",
      runbookUrl: `http://ledger.test/alerts/runbook#${RULE}`,
    },
  ]);
  expect((await world.rowsBehind(alert.url)).map(({ id }) => id).sort()).toEqual(waiting.map(({ id }) => id).sort());

  await world.live(3 * MINUTE, { each });
  expect(await world.alerts("rule=provider_held")).toMatchObject([{ state: "firing", announcedAt: null }]);
  world.fake.respond(null);
  await world.drain(MINUTE);
  expect(world.fake.mailbox).toHaveLength(8);
  await world.live(45 * SECOND, { each });
  expect(world.heard()).toEqual([`${RULE} firing`, `${RULE} resolved`]);
  expect(await world.alerts("state=firing")).toEqual([]);
});

test("a burst of 429s that retries absorb raises nothing", async () => {
  const world = await watchedWorld();
  const addresses = Array.from({ length: 20 }, (_, index) => `throttled@${index}.example.com`);
  await Promise.all(addresses.map((to, index) => (index % 2 ? world.send(to) : world.verify(to))));
  await world.live(4 * MINUTE);
  expect([world.fake.requests.length, world.fake.mailbox.length]).toEqual([60, 20]);
  expect(await world.alerts()).toEqual([]);
});

test("trouble that comes back within the quiet time is the same alert", async () => {
  const world = await stuckWorld({ alerts: { pendingVerificationAge: "10s" } });
  await world.watch();
  await world.post("/streams/verification/resume");
  await world.live(15 * SECOND);
  await world.post("/streams/verification/pause");
  await world.verify("bob@example.com");
  await world.live(MINUTE);
  expect(world.heard()).toEqual([`${RULE} firing`]);
});

test("a rule whose query fails keeps its alert, and stops no other", async () => {
  const world = await stuckWorld();
  await world.ctx.db.execute("alter table key_repeats rename to gone");
  await expect(world.watch()).rejects.toThrow();
  expect(await world.alerts()).toMatchObject([{ rule: RULE, state: "firing" }]);
  await world.ctx.db.execute("alter table links rename to gone_too");
  for (const _ of [1, 2]) {
    await expect(world.watch()).rejects.toThrow();
    world.clock.advance(MINUTE);
  }
  expect(await world.alerts()).toMatchObject([{ state: "firing" }]);
});

test("it works on the embedded database, and history is kept as long as records", async () => {
  const world = await stuckWorld({ embedded: true });
  await world.watch();
  await world.recover();
  expect(world.heard()).toEqual([`${RULE} firing`, `${RULE} resolved`]);
  expect((await world.get("/api/metrics")).status).toBe(200);
  world.clock.advance(91 * DAY);
  await world.watch();
  expect(await world.alerts()).toEqual([]);
});

describe("people", () => {
  test("the first to acknowledge keeps it, and PagerDuty hears each step under one key", async () => {
    const world = await stuckWorld({ channels: [PAGERDUTY, { type: "webhook" }] });
    await world.watch();
    const [{ id, summary }] = await world.alerts();
    const oncall = await signedInAs(world, "oncall");
    await oncall.call("POST", `/alerts/${id}/acknowledge`);
    expect((await world.post(`/alerts/${id}/acknowledge`)).body).toEqual({ acknowledgedBy: "The oncall" });
    await world.recover();

    const event = { routing_key: PAGERDUTY.routingKey, dedup_key: id };
    const url = "http://ledger.test/verifications?stage=unsent";
    expect(world.receivers[0].bodies()).toEqual([
      {
        ...event,
        event_action: "trigger",
        payload: {
          summary,
          severity: "critical",
          source: "ledger.test",
          timestamp: "2026-01-15T12:00:00.000Z",
          class: RULE,
        },
        client: "Sendledger",
        client_url: url,
        links: [
          { href: url, text: "The affected rows" },
          { href: `http://ledger.test/alerts/runbook#${RULE}`, text: "Runbook" },
        ],
      },
      { ...event, event_action: "acknowledge" },
      { ...event, event_action: "resolve" },
    ]);
    expect(world.receivers[1].bodies().map(({ state }) => state)).toEqual(["firing", "resolved"]);
    expect(await auditTrail(world, "alert.")).toEqual(["The oncall: alert.acknowledge"]);
  });

  test("one that was acknowledged under a silence is still sent when the silence ends", async () => {
    const world = await stuckWorld({ channels: [PAGERDUTY] });
    await world.post(`/alerts/rules/${RULE}/silence`, { for: "30s" });
    await world.watch();
    await world.post(`/alerts/${(await world.alerts())[0].id}/acknowledge`);
    await world.live(45 * SECOND);
    expect(world.receivers[0].bodies().map(({ event_action }) => event_action)).toEqual(["trigger", "acknowledge"]);
  });

  test("a silenced alert is recorded, is sent when the silence ends, and resolves even under another", async () => {
    const world = await stuckWorld();
    const silence = (length) => world.post(`/alerts/rules/${RULE}/silence`, { for: length });
    await silence("1m");
    await world.live(45 * SECOND);
    expect([world.heard(), await world.alerts()]).toMatchObject([[], [{ state: "firing", announcedAt: null }]]);
    await world.live(15 * SECOND);
    await silence("1h");
    await world.recover();
    expect(world.heard()).toEqual([`${RULE} firing`, `${RULE} resolved`]);

    await world.call("DELETE", `/alerts/rules/${RULE}/silence`);
    expect((await world.get("/alerts/rules")).body.items[0]).toMatchObject({ rule: RULE, silence: null });
    expect(await auditTrail(world, "alert.")).toHaveLength(3);
    expect((await silence("31d")).body).toMatchObject({ status: 422, field: "for" });
  });
});

describe("channels", () => {
  test("one that is down is retried, hears firing before resolved, and never has its address stored", async () => {
    const world = await stuckWorld();
    const [receiver] = world.receivers;
    receiver.answer = ({ path }) => ({ status: 404, body: `Cannot POST ${path}` });
    await world.watch();
    await world.recover();
    expect(new Set(world.heard())).toEqual(new Set([`${RULE} firing`]));
    expect((await world.get("/alerts/channels")).body.items).toMatchObject([{ lastError: "404 Cannot POST [hidden]" }]);

    receiver.answer = () => ({ status: 200 });
    receiver.requests.length = 0;
    await world.live(MINUTE);
    expect(world.heard()).toEqual([`${RULE} firing`, `${RULE} resolved`]);
    expect(JSON.stringify([world.logs, await world.alerts()])).not.toMatch(/private-path|ann@/);
  });

  test("PagerDuty's 429 is retried and its 400 is not", async () => {
    const world = await stuckWorld({ channels: [PAGERDUTY] });
    const answers = [{ status: 429 }, { status: 400, body: `Invalid routing key ${PAGERDUTY.routingKey}` }];
    world.receivers[0].answer = () => answers.shift();
    await world.live(MINUTE);
    expect(world.receivers[0].requests).toHaveLength(2);
    expect((await world.alerts())[0].notices).toEqual([
      { channel: "pagerduty", kind: "firing", state: "failed", lastError: "400 Invalid routing key [hidden]" },
    ]);
  });

  test("a channel hears only its own rules, and a disabled rule raises nothing", async () => {
    const world = await stuckWorld({ channels: [{ type: "webhook", rules: ["overall_cap"] }] });
    await world.watch();
    expect([world.heard(), await world.alerts()]).toMatchObject([[], [{ rule: RULE }]]);
    const without = await stuckWorld({ alerts: { disabled: [RULE] } });
    await without.watch();
    expect(await without.alerts()).toEqual([]);
  });

  test("the test button fires and resolves, says what failed, and keeps a name from being Slack markup", async () => {
    const world = await watchedWorld({ channels: [{ type: "slack" }, PAGERDUTY] });
    const { key } = (await world.post("/api-keys", { name: "<!channel> & co", scopes: ["resolve"] })).body;
    const [slack, pagerduty] = (await world.get("/alerts/channels")).body.items;
    const press = async ({ id }) =>
      (await world.post(`/alerts/channels/${id}/test`, undefined, { authorization: `Bearer ${key}` })).body;

    expect(await press(slack)).toEqual({ delivered: true, error: null });
    const [{ text, blocks }] = world.receivers[0].bodies();
    expect(text).toContain("&lt;!channel&gt; &amp; co is testing");
    expect(blocks.filter((block) => block.text.text.includes("channel"))).toMatchObject([
      { text: { type: "plain_text" } },
    ]);

    await press(pagerduty);
    expect(world.receivers[1].bodies().map(({ event_action }) => event_action)).toEqual(["trigger", "resolve"]);
    world.receivers[0].answer = () => ({ status: 404, body: "no_service" });
    expect(await press(slack)).toEqual({ delivered: false, error: "404 no_service" });
    expect(world.fake.requests).toEqual([]);
  });
});
