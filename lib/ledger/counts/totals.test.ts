import { expect, test } from "vitest";
import { DAY, iso, MINUTE } from "@/lib/base/clock";
import { claim } from "@/lib/engine/dispatch/claim";
import { readOutlook } from "@/lib/engine/dispatch/plan";
import { endedWith, noReply } from "@/lib/engine/dispatch/send";
import { settle } from "@/lib/engine/dispatch/settle";
import { createMessage } from "@/lib/intake/messages/create";
import { renderMetrics } from "@/lib/reports/metrics";
import { runEveryPass } from "@/lib/runtime/passes";
import { failWrites } from "@/test/support/failing-writes";
import { samplesIn } from "@/test/support/metrics";
import { worldForTest } from "@/test/support/world";
import { transact } from "../context";
import { foldTotals } from "./totals";

const [ANN, BOB] = ["ann@example.com", "bob@example.com"];
const [MESSAGES, ACCEPTED, WAITED] = [
  "messages_total",
  "time_to_accept_seconds_count",
  "time_to_accept_seconds_sum",
].map((name) => `${name}{stream="shipment"}`);
const attempts = (outcome) => `attempts_total{stream="shipment",provider="main",outcome="${outcome}"}`;
const within = (le) => `time_to_accept_seconds_bucket{stream="shipment",le="${le}"}`;

async function scrape({ ctx }) {
  const samples = Object.entries(samplesIn(await renderMetrics(ctx, [])));
  return Object.fromEntries(samples.filter(([series, value]) => /_total|^time_to/.test(series) && value > 0));
}

test("mixed traffic is counted once, and nothing lowers it", async () => {
  const world = await worldForTest({ fakes: { main: { type: "smtp" } } });
  world.fake.respondToRecipients((address) => (address.startsWith("gone") ? "invalid_recipient" : undefined));
  await Promise.all([1, 2, 3].map(() => world.send(ANN, {}, "one-key")));
  await world.sendMany(3);
  await world.send(BOB, { cc: ["cyd@example.com", "gone@example.com"] });
  await world.send("malformed@example.com");
  await world.verify("new@example.com");
  await world.drain();
  const counted = await scrape(world);
  expect(counted).toMatchObject({
    [MESSAGES]: 8,
    [ACCEPTED]: 6,
    [attempts("accepted")]: 6,
    [attempts("invalid_recipient")]: 1,
    [attempts("invalid_request")]: 1,
    'messages_total{stream="verification"}': 1,
    'time_to_accept_seconds_count{stream="verification"}': 1,
  });

  await world.post("/erasures", { address: ANN });
  await world.post("/erasures", { address: BOB });
  world.clock.advance(400 * DAY);
  await runEveryPass(world.ctx);
  expect(await world.states()).toEqual({ needs_review: 1 });
  expect(await scrape(world)).toEqual(counted);
  expect(await world.rows("select from totals group by series having count(*) > 1")).toEqual([]);
});

test("the wait runs from when a message fell due to its first acceptance, and ten seconds is within ten", async () => {
  const world = await worldForTest();
  const { id } = await world.send(ANN);
  world.clock.advance(1);
  await world.send(BOB);
  await world.send("later@example.com", { sendAt: iso(world.clock.now() + 8000) });
  await world.post(`/messages/${(await world.send("never@example.com")).id}/close`);
  world.clock.advance(10_000);
  await world.dispatch();
  await world.reconcile();
  await world.post(`/messages/${id}/retry`, { acceptDuplicateRisk: true });
  await world.dispatch();
  const counted = await scrape(world);
  expect(counted[within(1)]).toBeUndefined();
  expect(counted).toMatchObject({
    [MESSAGES]: 4,
    [attempts("accepted")]: 4,
    [within(2.5)]: 1,
    [within(10)]: 2,
    [within(30)]: 3,
    [within("+Inf")]: 3,
    [WAITED]: 22.001,
  });
});

test("a write that fails counts nothing, and one that is made again counts once", async () => {
  const world = await worldForTest();
  const { ctx } = world;
  await world.sendMany(4);
  const { claimed } = await claim(ctx, await readOutlook(ctx), "main", { slots: 4, ordinarySlots: 4, bytes: 1 });
  const results = claimed.map((one, index) =>
    endedWith(ctx, one, noReply(index === 0 ? "unavailable" : "accepted", "")),
  );
  const mend = await failWrites(world);
  await expect(settle(ctx, results)).rejects.toThrow();
  expect(await scrape(world)).toEqual({ [MESSAGES]: 4 });
  await mend();
  // As after a commit whose answer was lost.
  await Promise.all([settle(ctx, results), settle(ctx, results)]);
  await settle(ctx, results);
  expect(await scrape(world)).toMatchObject({ [attempts("unavailable")]: 1, [attempts("accepted")]: 3, [ACCEPTED]: 3 });
});

test("an event that overtakes the reply, and a reply that comes after its lease, each leave one attempt", async () => {
  const world = await worldForTest({ fakes: { main: { type: "postmark" } } });
  const other = await world.openProcess();
  const { id } = await world.send(ANN);
  let meanwhile = null;
  world.fake.onAccept(async () => {
    const { headers, body } = world.fake.webhook(world.fake.publish(ANN, { kind: "delivered" }));
    await world.post("/api/hooks/main", new Uint8Array(body), { authorization: "", ...Object.fromEntries(headers) });
    meanwhile = await world.message(id);
  });
  await world.dispatch();
  expect(meanwhile.state).toBe("delivered");

  await world.send(BOB);
  world.fake.onAccept(async () => {
    world.clock.advance(MINUTE);
    await other.dispatcher.pass(world.limits());
  });
  await world.dispatch();
  const counted = await scrape(world);
  expect(counted).toMatchObject({ [attempts("accepted")]: 1, [attempts("unknown")]: 1, [ACCEPTED]: 2, [WAITED]: 60 });
  expect(await scrape(other)).toEqual(counted);
});

test("intake waits for no other intake and for no fold, and folds at once lose nothing", async () => {
  const world = await worldForTest();
  await world.send(ANN);
  await world.send(BOB);
  const request = { stream: "shipment", to: ANN, subject: "Shipped", text: "Soon." };
  await transact(world.ctx, async (tx) => {
    await createMessage(tx, { key: "held", request });
    await foldTotals(tx, world.limits());
    await world.send(ANN);
    await foldTotals(world.ctx, world.limits());
    expect(await scrape(world)).toEqual({ [MESSAGES]: 3 });
  });
  await Promise.all(
    Array.from({ length: 20 }, (_, n) => (n % 2 ? world.sendMany(2) : foldTotals(world.ctx, world.limits()))),
  );
  expect(await scrape(world)).toEqual({ [MESSAGES]: 24 });
});
