import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig(({ mode }) => ({
  resolve: { alias: { "@": import.meta.dirname, "sendledger-sdk": `${import.meta.dirname}/sdk/src` } },
  test: {
    include: [mode === "keep" ? "test/stored-data/keep.ts" : "**/*.test.ts"],
    exclude: ["**/node_modules/**", ".next/**"],
    globalSetup: "test/support/global-setup.ts",
    // The default leaves a core free, which on two cores is one worker. Many more would use up Postgres's connections.
    maxWorkers: Math.min(4, availableParallelism()),
    // Limits only end a hung test. No test asserts a speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}));
