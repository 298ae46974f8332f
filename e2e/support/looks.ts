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

/** Ordinary words in a table that a narrow column has broken in two, and controls too low for a thumb. */
const cramped = (page: Page) =>
  page.evaluate(() => {
    const found = [
      ...document.querySelectorAll("main button, main select, main input:not([type=checkbox], [type=radio])"),
    ]
      .filter(({ offsetHeight }: HTMLElement) => offsetHeight > 1 && offsetHeight < 40)
      .map((control) => control.outerHTML.slice(0, 200));
    for (const cell of document.querySelectorAll("td")) {
      const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
      for (let text = texts.nextNode(); text; text = texts.nextNode()) {
        for (const { 0: word, index } of text.textContent.matchAll(/(?<!\S{20})\b[A-Za-z]{2,12}\b(?!\S{12})/g)) {
          const range = new Range();
          range.setStart(text, index);
          range.setEnd(text, index + word.length);
          if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1)
            found.push(`${word} in ${cell.textContent}`);
        }
      }
    }
    return found;
  });

async function showIn(page: Page, colorScheme: "light" | "dark") {
  await page.emulateMedia({ colorScheme });
  const isDark = () => Number.parseInt(/\d+/.exec(getComputedStyle(document.body).backgroundColor)[0], 10) < 128;
  await expect.poll(() => page.evaluate(isDark)).toBe(colorScheme === "dark");
}

/** No serious axe finding in light or in dark, and nothing cramped or to scroll sideways at 390 px. */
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
  expect.soft(await cramped(page), `${where} at 390 px`).toEqual([]);
  await page.setViewportSize(wide);
  await showIn(page, "light");
}
