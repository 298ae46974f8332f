import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Sendledger } from "sendledger-sdk";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { listenForTest } from "@/test/support/listen";
import { keyWith } from "@/test/support/people";
import { folderForTest } from "@/test/support/processes";
import { worldForTest } from "@/test/support/world";
import { sendEmailHook } from "./send-email-hook";

const SECRET = `whsec_${btoa("a secret for tests and nothing else")}`;
const PROJECT = { url: "https://project.example", hookSecret: `v1,${SECRET}` };

function signed(type, email, { user = {}, secret = SECRET, ...fields } = {}) {
  const email_data = {
    email_action_type: type,
    token: "305805",
    token_hash: "first",
    token_new: "",
    token_hash_new: "",
    redirect_to: "https://app.example/?a=1&b=2",
    site_url: "https://app.example",
    ...fields,
  };
  const [id, now] = [crypto.randomUUID(), new Date()];
  const body = JSON.stringify({ user: { id: "user-1", email, ...user }, email_data });
  const headers = {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, now, body),
  };
  return new Request("http://hook.test", { method: "POST", headers, body });
}

const link = (token, type) =>
  `https://project.example/auth/v1/verify?token=${token}&type=${type}&redirect_to=https%3A%2F%2Fapp.example%2F%3Fa%3D1%26b%3D2`;

test("each of Supabase's mails goes once to the right address, and only a passing failure asks for a retry", async () => {
  const streams = { "sign-in": { perRecipient: { max: 2, per: "1h" } } };
  const world = await worldForTest({ settings: { streams } });
  const client = { url: await listenForTest(world.fetch), apiKey: (await keyWith(world, "send")).key };
  const hook = sendEmailHook(new Sendledger(client), PROJECT);
  for (const request of [
    signed("signup", "ann@example.com"),
    signed("signup", "ann@example.com"),
    signed("recovery", "bob@example.com"),
    signed("magiclink", "bob@example.com"),
    signed("recovery", "bob@example.com", { token_hash: "past-the-cap" }),
    signed("reauthentication", "cy@example.com"),
    signed("email_change", "old@example.com", { user: { new_email: "new@example.com" }, token_hash_new: "second" }),
    signed("email_change", "was@example.com", { user: { new_email: "now@example.com" } }),
  ])
    expect((await hook(request)).status).toBe(200);

  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  expect(
    (await hook(signed("signup", "eve@example.com", { secret: btoa("another secret, just as long") }))).status,
  ).toBe(401);
  expect((await hook(signed("password_changed_notification", "ann@example.com"))).status).toBe(500);
  const away = { url: await listenForTest(() => new Response(null, { status: 502 })), retry: { attempts: 1 } };
  const stranded = sendEmailHook(new Sendledger({ ...client, ...away }), PROJECT);
  expect((await stranded(signed("signup", "dee@example.com"))).status).toBe(503);

  await world.drain();
  expect(world.fake.mailbox.map(({ to, text }) => `${to} ${/^(http\S+|\d{6})$/m.exec(text)[0]}`).sort()).toEqual([
    `ann@example.com ${link("first", "signup")}`,
    `bob@example.com ${link("first", "magiclink")}`,
    `bob@example.com ${link("first", "recovery")}`,
    "cy@example.com 305805",
    `new@example.com ${link("first", "email_change")}`,
    `now@example.com ${link("first", "email_change")}`,
    `old@example.com ${link("second", "email_change")}`,
  ]);
});

test("the notice of a changed address goes to the old one", async () => {
  const [templates, type] = [folderForTest(), "email_changed_notification"];
  mkdirSync(path.join(templates, type));
  for (const part of ["subject", "text"])
    writeFileSync(path.join(templates, type, `en.${part}.liquid`), "{{ oldEmail }} is now {{ newEmail }}");
  const world = await worldForTest({ settings: { templates } });
  const client = { url: await listenForTest(world.fetch), apiKey: (await keyWith(world, "send")).key };
  const hook = sendEmailHook(new Sendledger(client), PROJECT);
  expect((await hook(signed(type, "new@example.com", { old_email: "ann@example.com" }))).status).toBe(200);
  await world.drain();
  expect(world.fake.mailbox).toMatchObject([{ to: "ann@example.com", text: "ann@example.com is now new@example.com" }]);
});
