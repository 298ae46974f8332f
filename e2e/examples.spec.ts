import { spawn } from "node:child_process";
import { once } from "node:events";
import { freePort } from "../scripts/postgres.js";
import { expect, test } from "./support/test";

test("the sign-up example goes through rejected, pending, a resend and verified", async ({ page, launch }) => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/`;
  const product = await launch({ settings: { verification: { redirectOrigins: [url], resendCooldown: "0s" } } });
  const { key } = await product.post("/api-keys", { name: "Sign-up app", scopes: ["send"] });
  const app = spawn(process.execPath, ["--import", "tsx", "examples/sign-up/server.ts"], {
    env: { SENDLEDGER_URL: product.url, SENDLEDGER_API_KEY: key, APP_PORT: String(port) },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const heading = page.getByRole("heading");
  const submit = async (email, button) => {
    await page.getByLabel("Email").fill(email);
    await page.getByRole("button", { name: button }).click();
  };
  const links = () => product.fake.mailbox.map(({ text }) => /http\S+\/verify\/\S+/.exec(text)[0]);

  try {
    await once(app.stdout, "data");
    await page.goto(url);
    await submit("invalid@example.com", "Create account");
    await expect.poll(() => page.reload().then(() => heading.textContent())).toBe("We could not reach you");

    await submit("ann@example.com", "Use this address");
    await expect(heading).toHaveText("Check your inbox");
    await expect.poll(links).toHaveLength(1);
    await page.getByRole("button", { name: "Send a new link" }).click();
    await expect.poll(() => new Set(links()).size).toBe(2);

    await page.goto(links()[0]);
    await page.getByRole("button", { name: "Confirm address" }).click();
    await expect(heading).toHaveText("Welcome");
    expect(page.url()).toBe(url);
    expect(product.fake.mailbox.map(({ to }) => to)).toEqual(["ann@example.com", "ann@example.com"]);
  } finally {
    app.kill();
  }
});
