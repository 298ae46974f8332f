import { expect, test } from "vitest";
import { listenForTest } from "@/test/support/listen";
import { keyWith } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";
import { createApp } from "./app";

async function start() {
  const world = await worldForTest();
  const ledger = { isAway: false };
  const url = await listenForTest((request) => app.fetch(request));
  const app = createApp(url, {
    url: await listenForTest((request) => (ledger.isAway ? new Response(null, { status: 502 }) : world.fetch(request))),
    apiKey: (await keyWith(world, "send")).key,
  });
  const post = (path, fields = {}) =>
    fetch(`${url}/api/auth${path}`, {
      method: "POST",
      headers: { "content-type": "application/json", origin: url },
      body: JSON.stringify({ name: "Ann", email: "ann@example.com", password: "a long enough password", ...fields }),
    });
  await post("/sign-up/email", { callbackURL: "/confirmed" });
  return { world, ledger, post };
}

test("a link that has been used says so", async () => {
  const { world, post } = await start();
  async function secondUse() {
    await world.drain();
    const [link] = /http\S+token=\S+/.exec(world.fake.mailbox.at(-1).text);
    await fetch(link, { redirect: "manual" });
    return (await fetch(link)).text();
  }
  expect(await secondUse()).toContain("Your address is confirmed");
  await post("/sign-in/magic-link");
  expect(await secondUse()).toContain("This link no longer works");
});

test("while Sendledger is away, everyone is told that no mail can be sent", async () => {
  const { ledger, post } = await start();
  ledger.isAway = true;
  for (const email of ["ann@example.com", "nobody@example.com"]) {
    const answer = await post("/request-password-reset", { email });
    expect([answer.status, (await answer.json()).message]).toEqual([503, expect.stringContaining("cannot send email")]);
  }
  expect((await post("/sign-in/email")).status).toBe(403);
});
