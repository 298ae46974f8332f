import { expect, goTo, signIn, test } from "./support/test";

test("a ticket: support finds the person, mends the cause, and the link arrives", async ({ page, context, launch }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const product = await launch({ settings: { verification: { resendCooldown: "1ms" } } });
  const { fake } = product;
  fake.script("ann@example.com", [{ kind: "invalid_recipient" }]);
  const { id } = await product.post("/verifications", { accountId: "account-1", email: "ann@example.com" });
  const typo = await product.post("/verifications", { accountId: "account-2", email: "ann@exmaple.com" });
  await expect.poll(product.states).toEqual({ undeliverable: 1, delivered: 1 });
  const annsMail = () => fake.mailbox.filter(({ to }) => to === "ann@example.com");
  await signIn(page, product, "/search", await product.addUser("support"));

  await test.step("search, and lift the suppression", async () => {
    await page.goto(product.url);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("Find a person");
    await expect(page.getByRole("navigation").getByRole("link")).toHaveCount(4);
    await page.getByRole("combobox").fill("Ann <ANN@Example.com>");
    await expect(page.getByRole("option")).toHaveText([/example.com.*This address/, /exmaple.com.*Mistyped domain/]);
    await page.keyboard.press("Enter");
    await expect(page.getByText("Their mail server said that this mailbox does not exist")).toBeVisible();
    await page.getByRole("button", { name: "Lift the suppression and retry" }).click();
    await expect(page.getByText("Their confirmation email was delivered")).toBeVisible();
    expect(annsMail()).toHaveLength(1);
    await page.getByRole("button", { name: "Copy the reply" }).click();
    await expect
      .poll(() => page.evaluate(() => navigator.clipboard.readText()))
      .toMatch(/^We sent your confirmation email on .+ UTC/);
  });

  await test.step("the same link again, a new link, and a note", async () => {
    // The lift has just sent it, so the page asks first.
    const insist = async (name) => {
      await page.getByRole("button", { name }).click();
      await expect(page.getByRole("dialog")).toContainText("The support already sent it again");
      await page.getByRole("dialog").getByRole("button", { name }).click();
      await expect(page.getByRole("dialog")).toBeHidden();
    };
    await insist("Send the same link again");
    await expect.poll(annsMail).toHaveLength(2);
    await expect.poll(product.states).toEqual({ delivered: 2 });
    await page.reload();
    await insist("Send a new link");
    await expect.poll(annsMail).toHaveLength(3);
    const [first, again, fresh] = annsMail().map(({ text }) => /slv_\S+/.exec(text)[0]);
    expect([again === first, fresh === first]).toEqual([true, false]);
    await page.getByRole("textbox", { name: "Note" }).fill("<b>Mailbox</b> was down");
    await page.getByRole("button", { name: "Leave a note" }).click();
    await expect(page.getByRole("listitem").filter({ hasText: "left a note" })).toContainText(
      "<b>Mailbox</b> was down",
    );
    await page.getByRole("button", { name: "Reveal the address" }).click();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("ann@example.com");
  });

  await test.step("support sees only an outline, and the link works for its owner", async () => {
    await page.getByRole("link", { name: "verification", exact: true }).first().click();
    await expect(page.getByText("Nobody can read verification mail")).toBeVisible();
    expect(await page.content()).not.toContain("slv_");
    const owner = await context.newPage();
    await owner.goto(/http\S+/.exec(annsMail()[0].text)[0]);
    await owner.getByRole("button", { name: "Confirm address" }).click();
    await expect(owner.getByRole("heading", { name: "Your address is verified" })).toBeVisible();
    expect((await product.get(`/verifications/${id}`)).status).toBe("verified");
    await owner.close();
  });

  await test.step("take the mistyped sign-up, and reject it", async () => {
    await goTo(page, "Stuck verifications");
    await page.getByRole("button", { name: "Sent, not clicked" }).click();
    await page.getByRole("button", { name: "Take" }).click();
    await expect(page.getByRole("button", { name: "Give back" })).toBeVisible();
    expect((await product.call("POST", `/verifications/${typo.id}/take`)).status).toBe(409);
    await page.getByRole("link", { name: "a***@exmaple.com" }).click();
    await page.getByRole("button", { name: "Reject…" }).click();
    await page.getByLabel("Reason").fill("Mistyped domain");
    await page.getByRole("button", { name: "Reject", exact: true }).click();
    await expect(page.getByText("This verification was rejected: Mistyped domain")).toBeVisible();
    expect((await product.get(`/verifications/${typo.id}`)).status).toBe("rejected");
  });
});
