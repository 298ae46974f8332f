import { ADMIN } from "./support/product";
import { expect, goTo, signIn, test } from "./support/test";

const EMPTY = {
  Overview: "No sign-ups in this window.",
  Providers: "No mail in this window.",
  Review: "Nothing needs review",
  Messages: "No messages yet",
  "Duplicate keys": "None in this window",
  Canary: "No stream has a canary",
  "Stuck verifications": "No link is waiting to be sent",
  Suppressions: "Nothing here",
  "Sandbox inbox": "No mail yet",
  Webhooks: "No endpoints",
  Alerts: "Alerts reach nobody",
};

test("a newcomer sets up, finds each page empty, and verifies a sign-up through the sandbox inbox", async ({
  page,
  context,
  launch,
}) => {
  const product = await launch({
    settings: { providers: undefined, from: undefined },
    env: { DATABASE_URL: undefined, SENDLEDGER_ADMIN_EMAIL: undefined, SENDLEDGER_ADMIN_PASSWORD: undefined },
  });
  await page.goto(/http\S+\/setup\S+/.exec(product.output())[0]);
  await expect(page.getByRole("button", { name: "Create admin" })).toBeEnabled();
  await page.getByLabel("Name").fill("First admin");
  await page.getByLabel("Email").fill(ADMIN.email);
  await page.getByLabel("Password").fill(ADMIN.password);
  await page.getByRole("button", { name: "Create admin" }).click();
  await expect(page.getByText("Mail goes to the sandbox and reaches nobody.")).toBeVisible();

  for (const [label, nothing] of Object.entries(EMPTY)) {
    await goTo(page, label);
    await expect(page.getByText(nothing)).toBeVisible();
  }

  const { id } = await product.post("/verifications", { accountId: "account-1", email: "ann@example.com" });
  const status = async () => (await product.get(`/verifications/${id}`)).status;
  await page.getByRole("link", { name: "Open the inbox" }).click();
  await page.getByRole("button", { name: /ann@example.com/ }).click();
  const opened = context.waitForEvent("page");
  await page.frameLocator("iframe").getByRole("link", { name: "Confirm address" }).click();
  const hosted = await opened;

  await expect(hosted.getByRole("heading", { name: "Confirm your email address" })).toBeVisible();
  await hosted.reload();
  expect(await status()).toBe("pending");

  await hosted.getByRole("button", { name: "Confirm address" }).click();
  await expect(hosted.getByRole("heading", { name: "Your address is verified" })).toBeVisible();
  expect(await status()).toBe("verified");
  expect((await product.get("/sandbox/inbox")).items).toHaveLength(1);
});

test("a message spends its budget, is retried from review, and is delivered", async ({ page, launch }) => {
  const product = await launch({ settings: { streams: { shipment: { retry: { base: "20ms" } } } } });
  await signIn(page, product, "/review");
  await expect(page.getByText("Nothing needs review")).toBeVisible();

  const [{ id }] = await product.notify(["outage@example.com"]);
  const row = page.getByRole("row", { name: /Out of attempts/ });
  await expect(row).toContainText("5xx");
  expect(product.fake.requests.map(({ status }) => status)).toEqual(Array(6).fill(503));

  await row.getByRole("button", { name: "Retry" }).click();
  await expect(page.getByText("Nothing needs review")).toBeVisible();
  await page.goto(`${product.url}/messages/${id}`);
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Delivered");
  const timeline = page.getByRole("region", { name: "Timeline" });
  await expect(timeline).toContainText(
    /Attempt 6: the provider \(main\) was unavailable.*retried a message.*Attempt 7: the provider \(main\) accepted it/s,
  );
  await timeline
    .getByText(/^Reply 503/)
    .first()
    .click();
  await expect(timeline.locator("pre").first()).toBeVisible();

  expect(product.fake.mailbox).toHaveLength(1);
  expect(new Set(product.fake.requests.map(({ key }) => key)).size).toBe(1);
});
