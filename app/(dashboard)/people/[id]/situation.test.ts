import { expect, test } from "vitest";
import { DAY } from "@/lib/base/clock";
import { worldForTest } from "@/test/support/world";
import { situationOf } from "./situation";

async function situationAt(world, text) {
  const [{ id }] = (await world.post("/search", { text })).body.people;
  return situationOf((await world.get(`/people/${id}`)).body);
}

const AGAIN = ["send_again", "new_link"];

test.each([
  ["fine", /was delivered to their mail server/, /spam folder/, AGAIN],
  ["silent", /accepted .+ has reported no delivery/, /spam folder/, AGAIN],
  ["outage", /did not arrive\. Every allowed attempt failed/, /problem on our side/, AGAIN],
  ["full", /did not arrive\. The mail was turned away/, /not full/, AGAIN],
  ["invalid", /mailbox does not exist/, /check its spelling/, ["lift"]],
  ["complaint", /reported our mail as spam/, /marked as unwanted/, ["lift"]],
])("tells support what became of a sign-up as %s@", async (name, happened, reply, remedies) => {
  const world = await worldForTest();
  await world.verify(`${name}@example.com`);
  await world.drain();
  await world.reconcile();
  expect(await situationAt(world, `${name}@example.com`)).toMatchObject({
    happened: expect.stringMatching(happened),
    reply: expect.stringMatching(reply),
    remedies,
  });
});

test("follows one sign-up from queued to expired to verified", async () => {
  const world = await worldForTest();
  const situation = () => situationAt(world, "ann@example.com");
  const { id } = await world.verify("ann@example.com");
  expect(await situation()).toMatchObject({ happened: "Their confirmation email has not gone out yet.", remedies: [] });

  await world.drain();
  world.clock.advance(2 * DAY);
  await world.reconcile();
  expect(await situation()).toMatchObject({
    happened: "Their link expired before they used it.",
    remedies: ["new_link"],
  });

  await world.post(`/verifications/${id}/resend`);
  await world.drain();
  await world.post("/verifications/confirm", { token: world.tokenSentTo("ann@example.com") });
  expect(await situation()).toMatchObject({
    tone: "good",
    happened: expect.stringMatching(/^They verified/),
    remedies: [],
  });
});

test("an unfinished sign-up comes before newer mail, until support rejects it", async () => {
  const world = await worldForTest();
  const { id, delivery } = await world.verify("ann@example.com");
  const notice = await world.send("ann@example.com");
  await world.drain();
  expect((await situationAt(world, "ann@example.com")).message.id).toBe(delivery.messageId);

  await world.post(`/verifications/${id}/reject`, { reason: "Not their address" });
  expect(await situationAt(world, "ann@example.com")).toMatchObject({
    message: { id: notice.id },
    remedies: ["send_again"],
  });
});
