import { NAVIGATION } from "../components/shell/navigation";
import { startBusyLedger } from "./support/busy-ledger";
import { checkLooks } from "./support/looks";
import { choose, expect, goTo, loaded, refresh, signIn, test } from "./support/test";

let ledger: Awaited<ReturnType<typeof startBusyLedger>>;
test.beforeAll(async () => {
  ledger = await startBusyLedger();
});
test.afterAll(() => ledger.stop());

const PAGES = NAVIGATION.map(({ href }) => href);
const OTHER_TABS = ["/duplicates?kind=suspected", "/verifications?stage=rejected"];

test("every page is accessible in light and dark, and fits 390 px", { tag: "@slow" }, async ({ page }) => {
  await signIn(page, ledger);
  for (const path of [...PAGES, ...OTHER_TABS, ...ledger.records]) {
    await page.goto(ledger.url + path);
    await checkLooks(page);
    await expect(page.getByText(/could not be (loaded|drawn)/), path).toHaveCount(0);
  }
});

test("so is every kind of dialog", { tag: "@slow" }, async ({ page }) => {
  const press = (name) => () => page.getByRole("button", { name, exact: true }).first().click();
  const dialogs = [
    ["/review", () => choose(page, "Act on all that match", "Retry through…")],
    ["/review", () => page.keyboard.press("Control+k")],
    ["/suppressions", press("Suppress")],
    ["/suppressions", press("Import")],
    ["/webhooks", press("message.undeliverable")],
    ["/api-keys", press("Create key")],
    ["/users", press("Add user")],
  ];
  await signIn(page, ledger);
  for (const [path, open] of dialogs) {
    await page.goto(ledger.url + path);
    await loaded(page);
    await open();
    await expect(page.getByRole("dialog")).toBeVisible();
    await checkLooks(page);
  }
});

test("so is every page that needs no sign-in", { tag: "@slow" }, async ({ page, consoleErrors }) => {
  for (const url of [
    `${ledger.url}/sign-in`,
    ledger.setupUrl,
    `${ledger.url}/setup?token=used`,
    ledger.verifyUrl,
    ledger.unsubscribeUrl,
  ]) {
    await page.goto(url);
    await checkLooks(page);
  }
  for (const path of ["/verify/cut-short", "/unsubscribe/cut-short", "/nowhere"]) {
    await page.goto(ledger.url + path);
    await checkLooks(page);
    expect(consoleErrors.splice(0)).toEqual([expect.stringContaining("404")]);
  }
});

test("an unsubscribe link changes nothing until its button is pressed", async ({ page }) => {
  const entries = async () => (await ledger.get("/suppressions?reason=unsubscribe")).items;
  await page.goto(ledger.unsubscribeUrl);
  expect(await entries()).toEqual([]);
  await page.getByRole("button", { name: "Unsubscribe" }).click();
  await expect(page.getByRole("heading")).toHaveText("You are unsubscribed");
  expect(await entries()).toMatchObject([{ stream: "offers" }]);
});

test("every view says when it is loading, has failed, or is stale", { tag: "@slow" }, async ({
  page,
  consoleErrors,
}) => {
  await signIn(page, ledger);
  let reachable = Promise.resolve(true);
  await page.route("**/api/v1/**", async (route) => ((await reachable) ? route.continue() : route.abort()));
  const main = page.getByRole("main");
  const loading = main.getByRole("status", { name: "Loading" });
  const tryAgain = main.getByRole("button", { name: "Try again" });
  const until = (check) => expect(check).toPass({ intervals: [100], timeout: 60_000 });

  // Search reads nothing until something is typed.
  for (const path of [...PAGES.filter((href) => href !== "/search"), ...ledger.records]) {
    await test.step(path, async () => {
      let answer: (reached: boolean) => void;
      reachable = new Promise((resolve) => {
        answer = resolve;
      });
      await page.goto(ledger.url + path);
      await expect(loading.first()).toBeVisible();
      answer(false);
      await expect(main.getByRole("alert").first()).toContainText("Sendledger cannot be reached.");

      reachable = Promise.resolve(true);
      await until(async () => {
        await tryAgain.evaluateAll((buttons: HTMLElement[]) => buttons.map((button) => button.click()));
        expect(await main.getByText("This could not be loaded").or(loading).count()).toBe(0);
      });

      // It describes the program, which does not change while it runs.
      if (path === "/api-reference") return;
      reachable = Promise.resolve(false);
      await until(async () => {
        await refresh(page);
        expect(await main.getByText(/^Stale: this is how things stood at/).count()).toBe(1);
      });
    });
  }
  await page.goto("about:blank");
  expect(consoleErrors.splice(0).filter((line) => !line.includes("net::ERR_FAILED"))).toEqual([]);
});

test("filters live in the URL, and each signal leads to the rows that it counts", async ({ page }) => {
  await signIn(page, ledger);
  const rows = page.locator("tbody tr");
  const signal = (name) => page.getByRole("region", { name });
  for (const [card, link, count] of [
    ["Pending verification age", "1 link not sent", 1],
    ["Terminal failures", "6 emails", 6],
    ["Terminal failures", "Bounce 4", 4],
    ["Duplicate keys", "1 conflict", 1],
    ["Duplicate keys", "Suspected 1", 1],
    ["Share needing review", "3 emails", 3],
  ]) {
    await signal(card).getByRole("link", { name: link }).click();
    await expect(rows).toHaveCount(count);
    await goTo(page, "Overview");
  }

  for (const [label, tab, query] of [
    ["Overview", "24h", "window=24h"],
    ["Review", "Bad request", "reason=invalid_request"],
    ["Duplicate keys", "Replays", "kind=replays"],
    ["Stuck verifications", "Could not be delivered", "stage=rejected"],
    ["Suppressions", "Observed", "state=observed"],
    ["Webhooks", "Waiting", "state=pending"],
    ["Messages", "Delivered", "state=delivered"],
  ]) {
    await goTo(page, label);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(label);
    await page.getByRole("button", { name: tab }).click();
    await page.waitForURL(`**/*?${query}`);
    await page.reload();
    await expect(page.getByRole("button", { name: tab, pressed: true })).toBeVisible();
  }
  await page.getByLabel("Filter by provider").selectOption("trial");
  await page.waitForURL("**/messages?state=delivered&provider=trial");
  await expect(rows).toHaveCount(1);
});

test("the keyboard reaches every control, and a dialog gives the focus back", async ({ page }) => {
  await signIn(page, ledger, "/review");
  await loaded(page);
  const { keyboard } = page;
  const controls = page.locator(":is(a[href], button, input, select):enabled:visible, a[href]:visible");
  const unvisited = controls.and(page.locator(":not([data-visited])"));
  await page.evaluate(() =>
    document.addEventListener("focusin", ({ target }) => (target as HTMLElement).setAttribute("data-visited", "")),
  );
  // The one more is the table's own stop, for scrolling.
  for (let stops = (await controls.count()) + 1; stops > 0; stops--) await keyboard.press("Tab");
  await expect(unvisited).toHaveCount(0);

  const menu = page.getByRole("button", { name: /^Actions for/ }).last();
  await expect(menu).toBeFocused();
  await expect(menu).toHaveCSS("outline-style", "solid");
  await keyboard.press("Enter");
  await expect(page.getByRole("menuitem").first()).toBeFocused();
  await keyboard.press("Enter");
  await expect(page.getByRole("dialog").getByLabel("Provider")).toBeFocused();
  await keyboard.press("Escape");
  await expect(menu).toBeFocused();

  await keyboard.press("Control+k");
  await page.getByRole("combobox").pressSequentially("canar");
  await keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Canary");
});

test("on a phone the menu opens, and a viewer is offered no action", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await signIn(page, ledger, "/", await ledger.addUser("viewer"));
  await loaded(page);
  await page.getByRole("button", { name: "Menu" }).click();
  await expect(page.getByRole("link", { name: "API keys" })).toHaveCount(0);
  await goTo(page, "Review");
  await expect(page.getByRole("row", { name: /Out of attempts/ })).toBeVisible();
  await expect(page.getByRole("button", { name: /^(Retry|Act)/ })).toHaveCount(0);
});

test("the content security policy stops a script that finds its way into a page", async ({ page, consoleErrors }) => {
  await signIn(page, ledger);
  for (const url of [ledger.url, ledger.verifyUrl]) {
    await page.goto(url);
    await loaded(page);
    await page.evaluate(() =>
      document.body.insertAdjacentHTML("beforeend", `<img src="data:," onerror="document.title = 'It ran'">`),
    );
    await expect.poll(() => consoleErrors).toEqual([expect.stringContaining("Content Security Policy")]);
    expect(await page.title()).not.toBe("It ran");
    consoleErrors.length = 0;
  }
});
