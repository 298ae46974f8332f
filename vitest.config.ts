import { defineConfig } from "vitest/config";

/** These take minutes each, so `npm run test:slow` runs them apart from the rest. */
const SLOW = ["test/processes/install.test.ts", "test/simulation/planted.test.ts"];
const ONLY: Record<string, string[]> = { keep: ["test/stored-data/keep.ts"], slow: SLOW };

export default defineConfig(({ mode }) => ({
  resolve: { alias: { "@": import.meta.dirname, "sendledger-sdk": `${import.meta.dirname}/sdk/src` } },
  test: {
    include: ONLY[mode] ?? ["**/*.test.ts"],
    exclude: ["**/node_modules/**", ".next/**", ...(mode === "slow" ? [] : SLOW)],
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
