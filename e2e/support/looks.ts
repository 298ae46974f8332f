import AxeBuilder from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { loaded } from "./test";

async function seriousFindings(page: Page, only?: string[]) {
  // A mail's frame runs no script, so axe cannot enter it. Legacy mode spares a second tab for every check.
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ iframes: false, resultTypes: ["violations"], ...(only && { runOnly: only }) })
    .analyze();
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}

/** What would have to be scrolled sideways: the page itself, or a table in it. */
const tooWide = (page: Page) =>
  page.evaluate(() =>
    [document.documentElement, ...[...document.querySelectorAll("table")].map((table) => table.parentElement)]
      .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
      .map((element) => element.textContent.slice(0, 60)),
  );

async function showIn(page: Page, colorScheme: "light" | "dark") {
  await page.emulateMedia({ colorScheme });
  const isDark = () => Number.parseInt(/\d+/.exec(getComputedStyle(document.body).backgroundColor)[0], 10) < 128;
  await expect.poll(() => page.evaluate(isDark)).toBe(colorScheme === "dark");
}

/** No serious axe finding in light or in dark, and nothing to scroll sideways at 390 px. */
export async function checkLooks(page: Page) {
  await loaded(page);
  const [where, wide] = [new URL(page.url()).pathname, page.viewportSize()];
  expect.soft(await seriousFindings(page), `${where} in light`).toEqual([]);
  await showIn(page, "dark");
  // The markup is the same, so only the rules about colour can answer differently.
  expect.soft(await seriousFindings(page, ["color-contrast", "link-in-text-block"]), `${where} in dark`).toEqual([]);
  await page.setViewportSize({ width: 390, height: 800 });
  await expect
    .configure({ soft: true })
    .poll(() => tooWide(page), { message: `${where} at 390 px`, timeout: 10_000 })
    .toEqual([]);
  await page.setViewportSize(wide);
  await showIn(page, "light");
}
