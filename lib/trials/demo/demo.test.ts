import { expect, test } from "vitest";
import { worldForTest } from "@/test/support/world";
import { INCIDENTS, stageIncidents } from "./incidents";
import { SampleShop } from "./traffic";

const TROUBLES = {
  throttling: "throttled",
  outage: "outage",
  revoked_key: "credentials",
  lost_replies: "lost_replies",
  bounces: "bounces",
  refusing_domain: "domain",
  held_sender: "sender_held",
  peak: "throttled",
};

test.each(INCIDENTS)("the incident %s opens the overview, and no mail waits after it", async (incident) => {
  const world = await worldForTest({ settings: { streams: { survey: {} } } });
  const incidents = stageIncidents(world.fake, world.clock, world.ctx.random);
  incidents.stage(incident);
  await new SampleShop(world.ctx, world.fake).rush(incident);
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
