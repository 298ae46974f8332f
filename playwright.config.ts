import { defineConfig } from "@playwright/test";
import { ensureProgram } from "./scripts/programs.js";

// The tests drive the built product: `npm test` builds it first, or run `npm run build`.
export default defineConfig({
  testDir: "e2e",
  globalSetup: "./e2e/support/global-setup.ts",
  forbidOnly: true,
  reporter: "list",
  // Each worker runs a server and a browser.
  workers: 2,
  fullyParallel: true,
  // Limits only end a hung test. No test asserts a speed.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  use: {
    launchOptions: { executablePath: process.env.CHROMIUM_PATH ?? ensureProgram("chromium") },
    actionTimeout: 60_000,
    viewport: { width: 1360, height: 900 },
    timezoneId: "UTC",
    screenshot: "only-on-failure",
  },
});
