import { Sendledger } from "sendledger-sdk";
import { expect, test } from "vitest";
import { listenForTest } from "@/test/support/listen";
import { keyWith } from "@/test/support/people";
import { worldForTest } from "@/test/support/world";
import { createAuth } from "./auth";

test("better-auth's own link is delivered through a failure, and both sides learn that it was confirmed", async () => {
  const world = await worldForTest();
  const { key } = await keyWith(world, "send");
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

async function appWith(settings = {}) {
  const world = await worldForTest({ settings });
  const link = { isDown: false };
  const ledger = new Sendledger({
    url: await listenForTest((request) => (link.isDown ? new Response(null, { status: 502 }) : world.fetch(request))),
    apiKey: (await keyWith(world, "send")).key,
    retry: { attempts: 1 },
  });
  const errors = [];
  const auth = createAuth(ledger, "http://app.test", { onError: ({ code }) => errors.push(code) });
  async function post(path, email, fields = {}, language = "*") {
    const answer = await auth.handler(
      new Request(`http://app.test/api/auth${path}`, {
        method: "POST",
        headers: { "content-type": "application/json", "accept-language": language },
        body: JSON.stringify({ name: "Ann", email, password: "a long enough password", ...fields }),
      }),
    );
    return { status: answer.status, body: await answer.text() };
  }
  return { world, link, ledger, errors, post };
}

test("neither a cooldown, a cap nor an outage tells a stranger that an account exists", async () => {
  const streams = { "sign-in": { secret: true, perRecipient: { max: 1, per: "1h" } } };
  const { link, errors, post } = await appWith({ streams });
  await post("/sign-up/email", "ann@example.com");
  await post("/request-password-reset", "ann@example.com");
  async function askForBoth(path, status = 200) {
    const fields = { type: "forget-password", callbackURL: "/again" };
    const answers = await Promise.all(["ann", "nobody"].map((name) => post(path, `${name}@example.com`, fields)));
    expect(answers, path).toEqual([answers[1], { status, body: expect.any(String) }]);
  }
  const PATHS = ["/send-verification-email", "/request-password-reset", "/email-otp/send-verification-otp"];
  for (const path of [...PATHS, "/sign-in/magic-link"]) await askForBoth(path);
  expect(errors.splice(0)).toEqual(["resend_cooldown", "mailbox_cap", "mailbox_cap", "mailbox_cap"]);

  link.isDown = true;
  for (const path of PATHS) await askForBoth(path);
  expect(errors).toEqual(Array(3).fill("unexpected_reply"));
  await askForBoth("/sign-in/magic-link", 500);
});

test("only the newest waiting code goes, in the browser's language, and it verifies the address here too", async () => {
  const { world, ledger, errors, post } = await appWith();
  const { user } = JSON.parse((await post("/sign-up/email", "ann@example.com", {}, "de-AT,en;q=0.5")).body);
  for (const language of ["not a language", "de"])
    await post("/email-otp/send-verification-otp", "ann@example.com", { type: "email-verification" }, language);
  await world.drain();
  const { mailbox } = world.fake;
  expect(mailbox.map(({ subject }) => subject).sort()).toEqual([
    "Bestätigen Sie Ihre E-Mail-Adresse",
    "Ihr Einmalcode",
  ]);

  const elsewhere = ledger.verifications.completeFor({ accountId: user.id, email: "other@example.com" });
  await expect(elsewhere).rejects.toMatchObject({ code: "not_found" });
  const [otp] = mailbox.flatMap(({ text }) => /^\d{6}$/m.exec(text) ?? []);
  expect((await post("/email-otp/verify-email", "ann@example.com", { otp })).status).toBe(200);
  expect((await world.get("/verifications")).body.items).toMatchObject([{ status: "verified" }]);
  expect(errors).toEqual([]);
});
