import { defineConfig } from "vitest/config";

/** Those that start the built product or another server, or need thousands of messages. `npm run test:slow` runs them. */
const SLOW = [
  "test/processes/*.test.ts",
  "test/postfix.test.ts",
  "test/simulation/planted.test.ts",
  "db/{embedded,maintain}.test.ts",
  "deploy/grafana/*.test.ts",
  "lib/ledger/messages/content.test.ts",
  "lib/trials/{demo/demo,evaluation/evaluate}.test.ts",
  "sdk/package.test.ts",
];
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
