import { spawn } from "node:child_process";
import { once } from "node:events";
import { freePort } from "../scripts/postgres.js";
import { Sendledger } from "../sdk/src";
import { API_KEY } from "./support/product";
import { expect, test } from "./support/test";

/** Runs an example with a key that can only send. */
async function startExample(name, product, port) {
  const { key } = await product.post("/api-keys", { name, scopes: ["send"] });
  const app = spawn(process.execPath, ["--import", "tsx", `examples/${name}/server.ts`], {
    env: { SENDLEDGER_URL: product.url, SENDLEDGER_API_KEY: key, APP_PORT: String(port) },
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(app.stdout, "data");
  return { app, url: `http://127.0.0.1:${port}/` };
}

test("the sign-up example goes through rejected, pending, a resend and verified", async ({ page, launch }) => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/`;
  const product = await launch({ settings: { verification: { redirectOrigins: [url], resendCooldown: "0s" } } });
  const { app } = await startExample("sign-up", product, port);
  const heading = page.getByRole("heading");
  // Chromium refuses a reload while one page gives way to another, so each form's answer is awaited.
  const press = (name) => Promise.all([page.waitForEvent("load"), page.getByRole("button", { name }).click()]);
  const submit = async (email, button) => {
    await page.getByLabel("Email").fill(email);
    await press(button);
  };
  const links = () => product.fake.mailbox.map(({ text }) => /http\S+\/verify\/\S+/.exec(text)[0]);

  try {
    await page.goto(url);
    await submit("invalid@example.com", "Create account");
    await expect.poll(() => page.reload().then(() => heading.textContent())).toBe("We could not reach you");

    await submit("ann@example.com", "Use this address");
    await expect(heading).toHaveText("Check your inbox");
    await expect.poll(links).toHaveLength(1);
    await press("Send a new link");
    await expect.poll(() => new Set(links()).size).toBe(2);

    await page.goto(links()[0]);
    await press("Confirm address");
    await expect(heading).toHaveText("Welcome");
    expect(page.url()).toBe(url);
    expect(product.fake.mailbox.map(({ to }) => to)).toEqual(["ann@example.com", "ann@example.com"]);
  } finally {
    app.kill();
  }
});

// The recipe in docs/testing.md.
test("an app's browser test follows the link in the sandbox's mail", async ({ page, launch }) => {
  const port = await freePort();
  const product = await launch({
    settings: {
      providers: { main: { type: "sandbox" } },
      verification: { redirectOrigins: [`http://127.0.0.1:${port}`] },
    },
    env: { DATABASE_URL: undefined },
  });
  const { app, url } = await startExample("sign-up", product, port);
  const ledger = new Sendledger({ url: product.url, apiKey: API_KEY });
  try {
    const to = `${crypto.randomUUID()}@example.com`;
    await page.goto(url);
    await page.getByLabel("Email").fill(to);
    await page.getByRole("button", { name: "Create account" }).click();

    const mail = await ledger.sandbox.waitFor({ to });
    await page.goto(mail.links.find((link) => link.includes("/verify/")));
    await page.getByRole("button", { name: "Confirm address" }).click();
    await expect(page.getByRole("heading")).toHaveText("Welcome");
  } finally {
    app.kill();
  }
});

test("a better-auth app signs up, resets a password, and signs in by link and by code, through failures", {
  tag: "@slow",
}, async ({ page, launch }) => {
  const retry = { base: "50ms" };
  const streams = { verification: { retry }, "sign-in": { secret: true, retry } };
  const product = await launch({ settings: { streams, brand: { name: "Shop" } } });
  const { app, url } = await startExample("better-auth", product, await freePort());
  const { mailbox, requests } = product.fake;
  const heading = page.getByRole("heading");
  const press = (name) => page.getByRole("button", { name }).click();
  async function ask(button, password = "") {
    await expect(heading).toHaveText("Sign in");
    await page.getByLabel("Email").fill("flaky@example.com");
    await page.getByLabel("Password").fill(password);
    await press(button);
  }
  async function mailAfter(button, password?) {
    const before = mailbox.length;
    await ask(button, password);
    await expect.poll(() => mailbox.length, { timeout: 15_000 }).toBe(before + 1);
    return mailbox.at(-1);
  }
  async function follow({ html }, link) {
    await expect(heading).toHaveText("Check your inbox");
    await page.setContent(html);
    await page.getByRole("link", { name: link }).click();
  }
  async function signOut() {
    await expect(page.getByText("You are signed in as flaky@example.com.")).toBeVisible();
    await press("Sign out");
  }

  try {
    await page.goto(url);
    await follow(await mailAfter("Create account", "the first password"), "Confirm address");
    await signOut();
    expect((await product.get("/verifications")).items).toMatchObject([{ status: "verified" }]);

    await follow(await mailAfter("Reset my password"), "Choose a new password");
    await page.getByLabel("New password").fill("the second password");
    await press("Save");
    await ask("Sign in", "the second password");
    await signOut();

    await follow(await mailAfter("Mail me a link"), "Sign in");
    await signOut();

    const { text } = await mailAfter("Mail me a code");
    await page.getByLabel("Code").fill(/^\d{6}$/m.exec(text)[0]);
    await press("Sign in");
    await signOut();
    await expect(heading).toHaveText("Sign in");
    // Each of the four mails failed twice.
    expect([requests.length, mailbox.length]).toEqual([12, 4]);
  } finally {
    app.kill();
  }
});
