import { defineConfig } from "vitest/config";

export default defineConfig(({ mode }) => ({
  resolve: { alias: { "@": import.meta.dirname, "sendledger-sdk": `${import.meta.dirname}/sdk/src` } },
  test: {
    include: [mode === "keep" ? "test/stored-data/keep.ts" : "**/*.test.ts"],
    exclude: ["**/node_modules/**", ".next/**"],
    globalSetup: "test/support/global-setup.ts",
    // Much of a test is waiting on another process, so this suits two cores too. Many more would use up Postgres's connections.
    maxWorkers: 3,
    // No test replaces a module, and loading them all again for each file takes a tenth of the run.
    isolate: false,
    // Limits only end a hung test. No test asserts a speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}));
