import { expect, onTestFinished, test } from "vitest";
import { DAY, HOUR } from "@/lib/base/clock";
import { search } from "@/lib/operations/support/search";
import { readChart } from "@/lib/reports/charts";
import { readSignals } from "@/lib/reports/signals";
import { worldForTest } from "@/test/support/world";
import { INCIDENTS, stageIncidents } from "./incidents";
import { openDemo } from "./open-demo";
import { SampleShop } from "./traffic";

test("the demo opens on a day of history, whatever the environment points at", { timeout: 600_000 }, async () => {
  const runtime = await openDemo({ DATABASE_URL: "not even an address", INFRAI_API_KEY: "unused" }, () => undefined);
  onTestFinished(runtime.close);
  const { ctx, sandbox } = runtime;
  expect([...ctx.providers.values()].map(({ type }) => type)).toEqual(["sandbox", "sandbox"]);
  const before = Date.now();
  expect(ctx.clock.now()).toBeGreaterThanOrEqual(before);

  const { points } = await readChart(ctx, "traffic", 2 * DAY);
  expect(points.filter(({ values }) => values.messages > 0).length).toBeGreaterThanOrEqual(23);
  const { terminalFailuresByStatusClass: failures, duplicateKeys, reviewShare } = await readSignals(ctx, DAY + HOUR);
  const { possible, ...repeats } = duplicateKeys;
  for (const count of [failures["4xx"], failures.bounce, reviewShare.needsReview, ...Object.values(repeats)])
    expect(count).toBeGreaterThan(0);
  // Lost replies are among the day's incidents, and they must have caused no second mail.
  expect(possible).toBe(0);
  const sent = sandbox.requests.filter(({ accepted, replayed }) => accepted && !replayed).map(({ key }) => key);
  expect(new Set(sent).size).toBe(sent.length);
  expect((await search(ctx, "invalid@mail.example")).people).toMatchObject([{ match: "similar_address" }]);
});

const TROUBLES = {
  throttling: "throttled",
  outage: "outage",
  revoked_key: "credentials",
  lost_replies: "lost_replies",
  bounces: "bounces",
  refusing_domain: "domain",
  held_sender: "sender_held",
};

test.each(INCIDENTS)("the incident %s opens the overview, and no mail waits after it", async (incident) => {
  const world = await worldForTest({ settings: { streams: { survey: {} } } });
  const incidents = stageIncidents(world.fake, world.clock, world.ctx.random);
  incidents.stage(incident);
  await new SampleShop(world.ctx, world.fake).rush();
  await world.dispatch();
  if (incident === "lost_replies") {
    // Had the last few replies all been lost, the provider would rightly show as failing.
    world.fake.script("last@example.com", [{ kind: "accept" }]);
    await world.send("last@example.com");
    await world.dispatch();
  }
  if (incident === "bounces" || incident === "refusing_domain") await world.drain().then(world.reconcile);
  expect((await world.get("/troubles")).body.items[0].kind).toBe(TROUBLES[incident]);

  incidents.stage(null);
  await world.drain();
  expect(await world.states()).not.toHaveProperty("pending_delivery");
  const { mailbox, requests } = world.fake;
  const keys = mailbox.map((mail) => requests.find(({ id }) => id === mail.id).key);
  expect(new Set(keys).size).toBe(mailbox.length);
});

test("only the demo stages incidents", async () => {
  const world = await worldForTest();
  expect((await world.post("/sandbox/incident", { incident: "outage" })).status).toBe(404);
});
