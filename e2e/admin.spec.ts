import { freePort } from "../scripts/postgres.js";
import { ADMIN, createDatabase } from "./support/product";
import { choose, expect, goTo, refresh, signIn, test } from "./support/test";
import { startTlsProxy } from "./support/tls-proxy";

test.use({ ignoreHTTPSErrors: true });

test("an admin runs users, keys, webhooks and the audit log on two servers behind a TLS proxy", {
  tag: "@slow",
}, async ({ page, browser, launch, consoleErrors }) => {
  const proxy = await startTlsProxy();
  const env = { DATABASE_URL: await createDatabase(), SENDLEDGER_URL: proxy.url };
  const hook = {
    url: `http://127.0.0.1:${await freePort()}/old`,
    secret: `whsec_${"a".repeat(32)}`,
    events: ["message.closed"],
  };
  // The second has the newer settings, as in the middle of a deploy.
  const one = await launch({ env, settings: { webhooks: [hook] } });
  const two = await launch({
    env,
    settings: { webhooks: [{ ...hook, url: `${hook.url}er`, events: ["message.close", "message.*"] }] },
  });
  proxy.upstreams.push(one.url, two.url);
  const dialog = page.getByRole("dialog");

  await test.step("sign-in, and one's own password", async () => {
    await page.goto(`${proxy.url}/sign-in`);
    await expect(page.getByText("sendledger user reset EMAIL")).toBeVisible();
    await signIn(page, proxy, "/users");
    expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
    await choose(page, /^Admin:/, "Change password");
    await dialog.getByLabel("Current password").fill(ADMIN.password);
    await dialog.getByLabel("New password").fill("another long password");
    await dialog.getByRole("button", { name: "Change password" }).click();
    await expect(page.getByText("Your password is changed.")).toBeVisible();
    expect((await two.call("POST", "/api/auth/sign-in/email", ADMIN)).status).toBe(401);
  });

  await test.step("an arrow key asks first, and the last admin who can sign in stays", async () => {
    await one.post("/users", { name: "Invited admin", email: "invited@team.example", role: "admin" });
    await page.getByLabel("Role of Admin").press("ArrowUp");
    await dialog.getByRole("button", { name: "Change role" }).click();
    await expect(dialog.getByRole("alert")).toContainText("only admin who can sign in");
    expect(consoleErrors.splice(0)).toEqual([expect.stringContaining("409")]);
    await dialog.getByRole("button", { name: "Cancel" }).click();
  });

  await test.step("a changed role reaches a page that is open", async () => {
    const theirs = await browser.newPage({ ignoreHTTPSErrors: true });
    await signIn(theirs, proxy, "/providers", await two.addUser("oncall"));
    const pause = theirs.getByRole("button", { name: "Pause the provider main" });
    await expect(pause).toBeVisible();
    await refresh(page);
    await page.getByLabel("Role of The oncall").selectOption("viewer");
    await dialog.getByRole("button", { name: "Change role" }).click();
    await expect(pause).toHaveCount(0);
    await theirs.close();
  });

  await test.step("a double click makes one key, which a stray click does not lose", async () => {
    await goTo(page, "API keys");
    await page.getByRole("button", { name: "Create key" }).click();
    await expect(dialog).toContainText("reveal full addresses");
    await dialog.getByLabel("Name").fill("Shop");
    await dialog.getByLabel("Expires").selectOption("In 30 days");
    await dialog.getByRole("checkbox", { name: /^send/ }).uncheck();
    await dialog.getByRole("button", { name: "Create key" }).click();
    await expect(dialog.getByRole("alert")).toHaveText("“Scopes” must name a scope.");
    expect(consoleErrors.splice(0)).toEqual([expect.stringContaining("422")]);
    await dialog.getByRole("checkbox", { name: /^send/ }).check();
    await dialog.getByRole("button", { name: "Create key" }).dblclick();
    await expect(dialog).toContainText("Your new key");
    await page.mouse.click(5, 5);
    await page.keyboard.press("Escape");
    await expect(dialog).toContainText("slk_");
    await dialog.getByRole("button", { name: "Done" }).click();
    expect((await one.get("/api-keys")).items).toMatchObject([{ name: "Shop", expiresAt: expect.any(String) }]);
  });

  proxy.upstreams.shift();
  await one.post("/streams/shipment/pause");
  const [message] = await one.notify(["ann@example.com"]);
  await one.post(`/messages/${message.id}/close`);

  await test.step("the backlog of a URL that changed is moved, and a misspelt event is shown", async () => {
    await goTo(page, "Webhooks");
    await expect(page.getByText('Did you mean "message.closed"?')).toBeVisible();
    expect(two.output()).toContain("which matches no event");
    await expect(page.getByRole("row", { name: /No endpoint/ })).toBeVisible();
    await page.getByRole("button", { name: "Move…" }).click();
    await expect(dialog.getByRole("button", { name: "Move" })).toBeDisabled();
    await dialog.getByLabel("Endpoint").selectOption({ index: 1 });
    await dialog.getByRole("button", { name: "Move 1 webhook" }).click();
    await expect(page.getByText("Moved 1 webhook.")).toBeVisible();
  });

  await test.step("the reference has a line to copy", async () => {
    await goTo(page, "API reference");
    await page.getByText("Start verifying an account's address").click();
    await expect(page.getByText(`curl -X POST "${proxy.url}/api/v1/verifications"`)).toBeVisible();
  });

  await test.step("on a phone the audit log says who did what to whom", async () => {
    await one.post("/suppressions", { address: "bo@example.org" });
    await one.post("/bulk-lifts", { filter: { domain: "example.org" } });
    await goTo(page, "Audit log");
    await page.setViewportSize({ width: 390, height: 800 });
    const rows = page.getByRole("table", { name: "Audit log" }).locator("tbody tr");
    await page.getByRole("link", { name: "1 entry" }).click();
    await expect(dialog).toContainText("b***@example.org");
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Filters" }).click();
    await page.getByLabel("To whom").fill("ann@example.com");
    await page.keyboard.press("Enter");
    await expect(rows).toHaveText([/Closed a message/]);
    await expect(rows.getByRole("link", { name: "a***@example.com" })).toHaveAttribute(
      "href",
      `/messages/${message.id}`,
    );
    await page.getByRole("button", { name: "One recipient" }).click();
    await page.getByLabel("Who", { exact: true }).selectOption("Admin");
    await page.getByLabel("Did what").selectOption("Changed a role");
    await expect(rows).toHaveText([/The oncall.*from: oncall/]);
    await page.getByLabel("Through").fill("2020-01-01");
    await expect(page.getByText("Nothing recorded that matches")).toBeVisible();
  });
  await page.goto("about:blank");
  proxy.close();
});

test("removing an admin lists what they gave out, and revokes a sending key only if asked", async ({
  page,
  launch,
}) => {
  const product = await launch();
  await signIn(page, product, "/api-keys", await product.addUser("admin"));
  const post = (path, data) =>
    page.request.post(`${product.url}/api/v1${path}`, { data, headers: { origin: product.url } });
  await post("/api-keys", { name: "Reports", scopes: ["read"] });
  await post("/api-keys", { name: "Shop", scopes: ["send"], stream: "shipment" });
  await post("/users", { name: "Newcomer", email: "new@team.example", role: "admin" });
  await expect(page.getByRole("row", { name: /Shop.*stream shipment.*by The admin/ })).toBeVisible();
  await page.goto("about:blank");
  await page.context().clearCookies();

  await signIn(page, product, "/users");
  await choose(page, "Actions for The admin", "Remove");
  await expect(page.getByRole("region", { name: "keys that will be revoked" })).toContainText("Reports");
  await expect(page.getByRole("region", { name: "invitations" })).toContainText("Newcomer");
  await expect(page.getByRole("region", { name: "can only send" })).toContainText("Shop");
  await page.getByLabel("Revoke these too").check();
  await page.getByRole("button", { name: "Remove", exact: true }).click();
  await expect(page.getByRole("row", { name: /Newcomer.*Invitation revoked/ })).toBeVisible();
  expect((await product.get("/api-keys")).items.filter(({ revokedAt }) => !revokedAt)).toEqual([]);
});
