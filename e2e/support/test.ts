import { test as base, expect, type Page } from "@playwright/test";
import { ADMIN, type Product, type ProductOptions, startProduct } from "./product";

export { expect };

interface Fixtures {
  /** Starts the built product, which stops when the test ends. */
  launch(options?: ProductOptions): Promise<Product>;
  /** What the browser has logged as an error. A test fails if any is left: one that expects some takes them out. */
  consoleErrors: string[];
}

export const test = base.extend<Fixtures>({
  launch: async ({ context }, use) => {
    const products: Product[] = [];
    await use(async (options) => {
      products.push(await startProduct(options));
      return products.at(-1);
    });
    // First, or a page's next refresh would find its server gone and log an error.
    await Promise.all(context.pages().map((page) => page.goto("about:blank")));
    await Promise.all(products.map((product) => product.stop()));
  },
  consoleErrors: [
    async ({ context }, use) => {
      const errors: string[] = [];
      context.on("console", (line) => line.type() === "error" && errors.push(`${line.text()} ${line.location().url}`));
      context.on("weberror", (thrown) => errors.push(thrown.error().message));
      await use(errors);
      expect(errors).toEqual([]);
    },
    { auto: true },
  ],
});

/** Asks for a page as a stranger, signs in through the form, and arrives there. */
export async function signIn(page: Page, { url }: { url: string }, path = "/", { email, password } = ADMIN) {
  await page.goto(url + path);
  // The button is disabled until the form's script has loaded.
  await expect(page.getByRole("button", { name: "Sign in" })).toBeEnabled();
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.waitForURL(url + path);
}

/** Follows a link in the sidebar. */
export const goTo = (page: Page, label: string) =>
  page.getByRole("navigation").getByRole("link", { name: label }).click();

export async function choose(page: Page, menu: string | RegExp, item: string) {
  await page.getByRole("button", { name: menu }).click();
  await page.getByRole("menuitem", { name: item, exact: true }).click();
}

/** Waits until a page has been drawn and has nothing left to load. */
export async function loaded(page: Page) {
  await expect(page.getByRole("heading", { level: 1, includeHidden: true })).toBeVisible();
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
}

/** Makes the page read its data again now, as it does when its tab comes back to the front. */
export const refresh = (page: Page) => page.evaluate(() => window.dispatchEvent(new Event("visibilitychange")));
