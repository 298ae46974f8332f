import { expect, test } from "vitest";
import { DAY } from "@/lib/base/clock";
import { unsubscribeUrl } from "@/lib/intake/messages/unsubscribe";
import { RECIPIENT } from "@/lib/ledger/actor";
import { worldForTest } from "@/test/support/world";
import { changeSubscription, showSubscription } from "./unsubscribe";
import { actOnLink, showLink } from "./verify";

const ANN = "ann@example.com";

const visitor = (world, token) => async (answer, action?) => {
  const request = new Request(`http://ledger.test/?action=${action}`);
  return (await answer({ ...world.ctx, actor: RECIPIENT }, token, request)).text();
};

test("an expired link promises a new one only when one will go", async () => {
  const world = await worldForTest();
  await world.verify(ANN);
  await world.drain();
  const visit = visitor(world, world.tokenSentTo(ANN));
  world.clock.advance(2 * DAY);
  const { id } = (await world.post("/suppressions", { address: ANN })).body;
  for (const page of [await visit(showLink), await visit(actOnLink, "resend")])
    expect(page).toContain("We cannot send a new one");
  expect(await world.states()).toEqual({ accepted: 1 });

  await world.call("DELETE", `/suppressions/${id}`);
  await world.post("/streams/verification/pause", {});
  expect(await visit(actOnLink, "resend")).toContain("Your new link is delayed");
  await world.post("/streams/verification/resume", {});
  world.clock.advance(DAY);
  expect(await visit(actOnLink, "resend")).toContain("A new link is on its way");
  await world.drain();
  expect(world.fake.mailbox).toHaveLength(2);
});

test("a link that support rejected points to no newer email", async () => {
  const world = await worldForTest();
  const { id } = await world.verify(ANN);
  await world.drain();
  await world.post(`/verifications/${id}/reject`, { reason: "Looks like abuse" });
  const page = await visitor(world, world.tokenSentTo(ANN))(showLink);
  expect(page).toContain("This sign-up was cancelled");
  expect(page).not.toMatch(/newe[rs]|abuse/);
});

test("an unsubscribe names its stream by its label, and its undo lifts nothing else", async () => {
  const world = await worldForTest({ settings: { streams: { promo_eu: { label: "Offers & news" }, promo_us: {} } } });
  const [labelled, plain] = ["promo_eu", "promo_us"].map((stream) =>
    visitor(world, unsubscribeUrl(world.ctx, ANN, stream).split("/").at(-1)),
  );
  expect(await labelled(showSubscription)).toContain("no more “Offers &amp; news” emails");
  expect(await plain(showSubscription)).not.toContain("promo");
  for (const visit of [labelled, plain]) await visit(changeSubscription);
  expect(await labelled(showSubscription)).toContain("action=resubscribe");
  await world.post("/suppressions", { address: ANN, stream: "promo_us", reason: "complaint" });

  expect(await labelled(changeSubscription, "resubscribe")).toContain("You are subscribed again");
  expect(await plain(changeSubscription, "resubscribe")).toContain("We still cannot email you");
  expect((await world.get("/suppressions")).body.items).toMatchObject([
    { stream: "promo_us", causes: [{ reason: "complaint" }] },
  ]);
});
