import { checkLooks } from "./support/looks";
import { expect, goTo, signIn, test } from "./support/test";

test("a person edits a template's data, picks a zone, sends a test, and unsubscribes from it in the sandbox", async ({
  page,
  launch,
  consoleErrors,
}) => {
  const product = await launch({
    settings: { providers: { main: { type: "sandbox" } }, streams: { shipment: { unsubscribe: true } } },
  });
  await signIn(page, product, "/templates");
  await page.getByRole("button", { name: /^verification(?!-)/ }).click();
  await page.getByLabel("Locale").selectOption("de");
  await expect(page.frameLocator("iframe").locator("html")).toHaveAttribute("lang", "de");

  await page.getByRole("button", { name: "delivery-window" }).click();
  const [data, sendTest] = [page.getByLabel("Data"), page.getByRole("button", { name: "Send a test" })];
  await data.fill('{"trackingNumber": ');
  await expect(page.getByText("This is not JSON yet.")).toBeVisible();
  await data.fill('{"trackingNumber": "A&B-1"}');
  await expect(page.getByText("data.windowStart is required")).toBeVisible();
  await expect(sendTest).toBeDisabled();
  expect(consoleErrors.splice(0)).toEqual([expect.stringContaining("422")]);

  const window = { windowStart: "2027-01-15T02:30:00Z", windowEnd: "2027-01-15T04:00:00Z" };
  await data.fill(JSON.stringify({ trackingNumber: "A&B-1", ...window }, null, 2));
  await expect(sendTest).toBeEnabled();
  await page.getByLabel("Time zone").selectOption("America/Los_Angeles");
  await expect(page.frameLocator("iframe").getByRole("heading")).toHaveText(/January 14/);
  await page.getByRole("button", { name: "Text" }).click();
  await expect(page.getByText(/between 06:30\sPM and 08:00\sPM PST/)).toBeVisible();
  await checkLooks(page);

  await sendTest.click();
  await page.getByLabel("To", { exact: true }).fill("ann@example.com");
  await page.getByRole("button", { name: "Send", exact: true }).click();
  await expect(page.getByText("The test is queued.")).toBeVisible();
  await goTo(page, "Sandbox inbox");
  await page.getByRole("button", { name: /A&B-1 arrives on Thursday, January 14/ }).click();
  await page.getByRole("button", { name: "Headers" }).click();
  await expect(page.getByText("List-Unsubscribe=One-Click")).toBeVisible();
  await page.getByRole("button", { name: "HTML" }).click();
  await page.goto(await page.frameLocator("iframe").getByRole("link", { name: "Unsubscribe" }).getAttribute("href"));
  await page.getByRole("button", { name: /unsubscribe/i }).click();
  await expect.poll(async () => (await product.get("/suppressions")).items).toMatchObject([{ reason: "unsubscribe" }]);
});
