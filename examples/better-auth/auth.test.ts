import { Sendledger } from "sendledger-sdk";
import { expect, test } from "vitest";
import { listenForTest } from "@/test/support/listen";
import { keyWith } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";
import { createAuth } from "./auth";

test("better-auth's own link is delivered through a failure, and both sides learn that it was confirmed", async () => {
  const world = await worldForTest();
  const { key } = await keyWith(world, "send", "read");
  const url = await listenForTest((request) => auth.handler(request));
  const auth = createAuth(new Sendledger({ url: await listenForTest(world.fetch), apiKey: key }), url);
  const post = (path) =>
    fetch(`${url}/api/auth${path}`, {
      method: "POST",
      headers: { "content-type": "application/json", origin: url },
      body: JSON.stringify({ name: "Ann", email: "flaky@example.com", password: "a long enough password" }),
    });
  const verifications = async () => (await world.get("/verifications")).body.items;

  const { user } = await (await post("/sign-up/email")).json();
  expect(await verifications()).toMatchObject([{ accountId: user.id, status: "pending", ownLink: true }]);
  expect((await post("/sign-in/email")).status).toBe(403);
  await world.drain();
  expect([world.fake.requests.length, world.fake.mailbox.length]).toEqual([3, 1]);

  await fetch(/http\S+verify-email\S+/.exec(world.fake.mailbox[0].text)[0], { redirect: "manual" });
  expect((await post("/sign-in/email")).status).toBe(200);
  expect(await verifications()).toMatchObject([{ status: "verified", delivery: { state: "delivered" } }]);
});
