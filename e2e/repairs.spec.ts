import { readFileSync } from "node:fs";
import { checkLooks } from "./support/looks";
import { expect, goTo, loaded, signIn, test } from "./support/test";

const ANN = "ann@example.com";
const button = (page, name) => page.getByRole("button", { name, exact: true });

test("two agents, and double clicks, make each repair once", async ({ page, browser, launch }) => {
  const product = await launch({ settings: { verification: { resendCooldown: "1ms" } } });
  const annsMail = () => product.fake.mailbox.filter(({ to }) => to === ANN);
  const trail = async (action) => (await product.get(`/audit?action=${action}`)).items;
  await product.post("/verifications", { accountId: "account-1", email: ANN });
  await expect.poll(product.states).toEqual({ delivered: 1 });
  await product.post("/suppressions", { address: ANN, reason: "invalid_recipient", note: "550 5.1.1 User unknown" });
  for (const reference of ["ORD-1041", "ORD-1042", "ORD-1043"])
    await product.notify([ANN], { subject: "Shipped", text: "Soon.", reference });
  await signIn(page, product, "/verifications", await product.addUser("support", "Sam"));

  await test.step("Enter straight after a paste opens the person, and one lift sends all three", async () => {
    await loaded(page);
    await page.keyboard.press("/");
    await page.getByRole("combobox").fill("Ann Lee (@annlee) <ann@example. com>");
    await page.keyboard.press("Enter");
    await expect(page.getByText("It has stopped 3 emails.")).toBeVisible();
    await expect(page.getByRole("row", { name: /ORD-1042/ })).toBeVisible();
    await checkLooks(page);
    await button(page, "Lift the suppression and retry").dblclick();
    await expect(page.getByRole("status").filter({ hasText: "confirmation email was delivered" })).toBeVisible();
    await expect.poll(annsMail).toHaveLength(4);
  });

  const colleague = await (await browser.newContext()).newPage();
  await signIn(colleague, product, new URL(page.url()).pathname, await product.addUser("support", "Kim"));
  await expect(button(colleague, "Send a new link")).toBeVisible();
  // Their page has not refreshed yet.
  const seen = await (await colleague.request.get(colleague.url().replace("/people", "/api/v1/people"))).json();
  await colleague.route("**/api/v1/people/*", (route) => route.fulfill({ json: seen }));

  await test.step("double clicks take, resend and note once", async () => {
    await button(page, "Take").dblclick();
    await expect(button(page, "Give back")).toBeVisible();
    await button(page, "Send the same link again").dblclick();
    await expect(page.getByText(/^Sam retried a message (just now|.+ ago)\.$/)).toBeVisible();
    await page.getByRole("textbox", { name: "Note" }).fill(`https://help.example.com/tickets/7 from ${ANN}`);
    await expect(
      page.getByText("It will be saved as: “https://help.example.com/tickets/7 from ***@example.com”"),
    ).toBeVisible();
    await button(page, "Leave a note").dblclick();
    await expect(page.getByRole("listitem").filter({ hasText: "left a note" })).toContainText("/tickets/7");
    expect([await trail("person.note"), await trail("verification.release")].map(({ length }) => length)).toEqual([
      1, 0,
    ]);
  });

  await test.step("the colleague is told who did what, and is asked first once they have seen it", async () => {
    await button(colleague, "Send a new link").click();
    await expect(colleague.getByText(/nothing was done\. Sam retried it at/)).toBeVisible();
    await colleague.unrouteAll();
    await expect(colleague.getByText("Taken by Sam")).toBeVisible();
    await button(colleague, "Send a new link").click();
    await expect(colleague.getByRole("dialog")).toContainText("Sam is working on this one. Sam already sent it again");
    await colleague.context().close();
    await expect.poll(product.states).toEqual({ delivered: 4 });
    expect(annsMail()).toHaveLength(5);
  });
});

test("support unsubscribes someone from a named app's stream, and a bulk lift leaves that", async ({
  page,
  launch,
  consoleErrors,
}) => {
  const product = await launch({ settings: { apps: { shop: {} } } });
  const dialog = page.getByRole("dialog");
  await signIn(page, product, "/suppressions?domain=example.com");
  await button(page, "Suppress").click();
  await dialog.getByLabel("Address", { exact: true }).fill(ANN);
  await dialog.getByLabel("Reason").selectOption("unsubscribe");
  await dialog.getByLabel("Stream").selectOption("shop/shipment");
  await dialog.getByRole("button", { name: "Suppress" }).click();

  await test.step("an import asks what an unknown word means", async () => {
    await button(page, "Import").click();
    const buffer = Buffer.from("email,status\nbob@example.com,cleaned\ncy@example.com,subscribed");
    await dialog.getByLabel("File", { exact: true }).setInputFiles({ name: "list.csv", mimeType: "text/csv", buffer });
    await expect(dialog.getByRole("alert")).toContainText('"cleaned" (line 2)');
    expect(consoleErrors.splice(0)).toEqual([expect.stringContaining("422")]);
    await dialog.getByLabel("Reason for rows").selectOption("invalid_recipient");
    await expect(dialog).toContainText("1 row is in good standing");
    await button(page, "Import 1 entry").click();
  });

  await button(page, "Lift everything that matches").click();
  await expect(dialog).toContainText("No such mailbox: 1");
  await expect(dialog).toContainText("1 unsubscribe will stay");
  await button(page, "Lift 1 suppression").click();
  await expect(dialog).toBeHidden();
  expect((await product.get("/suppressions")).items).toMatchObject([
    { reason: "unsubscribe", stream: "shop/shipment" },
  ]);
});

test("an admin imports a list, undoes it, calls one off, and erases a person", { tag: "@slow" }, async ({
  page,
  launch,
  consoleErrors,
}) => {
  const product = await launch();
  const standing = async () => (await product.get("/suppressions")).items;
  const pick = async (name, text) => {
    await button(page, "Import").click();
    await page
      .getByLabel("File", { exact: true })
      .setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(text) });
  };
  await signIn(page, product, "/suppressions");

  await test.step("choose the column, import, and undo", async () => {
    await pick(
      "customers.csv",
      `Work,Home,Why\nann@example.org,${ANN},bounce\nbob@example.org,bob@example.com,\nCy,cy,`,
    );
    await expect(page.getByRole("alert").filter({ hasText: "not clear which column" })).toBeVisible();
    await page.getByLabel("Column with the address").selectOption("Home");
    await page.getByLabel("Stream for rows that give none").selectOption("shipment");
    await expect(page.getByRole("row", { name: `2 ${ANN} No such mailbox shipment` })).toBeVisible();
    await checkLooks(page);
    await button(page, "Import 2 entries").dblclick();
    await expect(page.getByRole("dialog")).toBeHidden();
    await product.post("/suppressions", { address: ANN, reason: "unsubscribe", stream: "shipment" });
    await product.notify([ANN, "bob@example.com"]);
    await button(page, "Imports").click();
    await button(page, "Undo").click();
    await expect(page.getByText("1 address has another cause too")).toBeVisible();
    await button(page, "Lift 1 suppression").click();
    await expect.poll(product.states).toEqual({ delivered: 1, undeliverable: 1 });
    expect(await standing()).toMatchObject([{ reason: "unsubscribe" }]);
  });

  await test.step("Cancel stops a running import, and takes it back", async () => {
    await pick(
      "from bo@team.example.csv",
      Array.from({ length: 30_000 }, (_, index) => `person${index}@example.com`).join("\n"),
    );
    await button(page, "Import 30,000 entries").click({ timeout: 60_000 });
    await expect(page.getByText(/^Imported [1-9][\d,]* of 30,000 rows/)).toBeVisible();
    await button(page, "Cancel").click();
    await expect(page.getByText("Cancelled. Nothing of it stays.")).toBeVisible();
    expect(await standing()).toHaveLength(1);
  });

  await test.step("a day with no time filters the list, the export and a bulk lift alike", async () => {
    await button(page, "Suppressed").click();
    await page.getByLabel("Added before", { exact: true }).fill("2020-01-15");
    await expect(page.getByText("No entry matches")).toBeVisible();
    const downloading = page.waitForEvent("download");
    await page.getByRole("link", { name: "Export these" }).click();
    expect(readFileSync(await (await downloading).path(), "utf8")).not.toContain("@");
    await button(page, "Lift everything that matches").click();
    await expect(page.getByText("Nothing of this stands.")).toBeVisible();
    await button(page, "Cancel").click();
  });

  await test.step("an erasure is previewed first", async () => {
    await goTo(page, "Erase a person");
    await page.getByLabel("Find them").fill(`Please forget me, ${ANN.toUpperCase()}.`);
    await button(page, "Erase this address…").click();
    await expect(page.getByRole("dialog")).toContainText(ANN);
    await expect(page.getByRole("dialog")).toContainText("1, kept without the address");
    expect(await product.states()).toEqual({ delivered: 1, undeliverable: 1 });
    await checkLooks(page);
    await page.getByLabel("I understand that this cannot be undone").check();
    await button(page, "Erase for good").click();
    await expect(page.getByText("Erased 1 message and 0 verifications.")).toBeVisible();
    expect(await product.states()).toEqual({ delivered: 1 });
  });

  await test.step("a damaged link gets the recipient's own page", async () => {
    for (const path of [
      "/verify/",
      "/verify",
      "/verify/slv_a%",
      "/verify/a/b",
      "/verify/%00",
      "/unsubscribe/",
      "/unsubscribe/%zz",
    ]) {
      const answer = await page.request.get(product.url + path);
      expect([answer.status(), (await answer.text()).includes("This link is not valid")], path).toEqual([404, true]);
    }
    for (const path of ["/people/50%", "/messages/%", "/%", "/api/v1/messages/%"])
      expect((await page.request.get(product.url + path)).status(), path).toBeLessThan(500);
  });
  expect(consoleErrors.splice(0).filter((line) => !line.includes("422"))).toEqual([]);
});
