import { choose, expect, signIn, test } from "./support/test";

test("the demo stages a revoked key from the page, and recovers when that ends", async ({ page, launch }) => {
  // It lives through a day before it listens.
  test.slow();
  const demo = await launch({ command: "demo" });
  const [, email, password] = /Sign in as (\S+) with the password (\S+)/.exec(demo.output());
  await signIn(page, demo, "/", { email, password });
  await expect(page.getByRole("region", { name: "Share needing review" })).toContainText(/of \d+ messages/);

  const headline = page.getByText(/^Mail for \d+ people has been waiting .+ primary refuses our key/);
  await choose(page, "Start an incident", "A revoked key");
  await expect(headline).toBeVisible();
  await page.getByRole("button", { name: "End the revoked key" }).click();
  await expect(headline).toHaveCount(0);
});
