// Retakes the manual's pictures from the demo: npm run screenshots
import { tmpdir } from "node:os";
import { chromium } from "@playwright/test";
import { freePort } from "../scripts/postgres.js";
import { ensureProgram } from "../scripts/programs.js";
import { ROOT, spawnProduct } from "../test/support/spawn";
import { choose, goTo, loaded, signIn } from "./support/test";

const port = await freePort();
const demo = spawnProduct(["demo"], { cwd: tmpdir(), env: { PORT: String(port) } });
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM_PATH ?? ensureProgram("chromium") });
try {
  await demo.printed(/Sendledger is at/);
  const [, email, password] = /Sign in as (\S+) with the password (\S+)/.exec(demo.output());
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 }, timezoneId: "UTC" });
  page.setDefaultTimeout(120_000);
  const take = async (name) => {
    await page.waitForLoadState("networkidle");
    await loaded(page);
    await page.mouse.move(0, 0);
    await page.screenshot({ path: `${ROOT}/docs/images/${name}.png`, animations: "disabled" });
  };
  const open = async (label) => {
    await goTo(page, label);
    await page.getByRole("heading", { level: 1, name: label }).waitFor();
  };
  await signIn(page, { url: `http://127.0.0.1:${port}` }, "/", { email, password });

  await open("Review");
  await take("review");

  await open("Stuck verifications");
  await page.getByRole("button", { name: "Could not be delivered" }).click();
  await page.locator("tbody a").first().click();
  await page.getByRole("button", { name: "Copy the reply" }).waitFor();
  await take("person");

  await open("Overview");
  await page.getByRole("button", { name: "24h" }).click();
  await choose(page, "Start an incident", "An outage");
  await page
    .getByText(/^Mail for \d{2,} people has been waiting/)
    .first()
    .waitFor();
  // The cards are read less often than the headline, and would still show the time before the outage.
  await page.reload();
  await page.getByRole("heading", { level: 1, name: "Overview" }).waitFor();
  await take("overview");
} finally {
  await browser.close();
  await demo.stop();
}
