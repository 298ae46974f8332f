import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Vitest starts with the largest files. The test of installing is small and takes minutes, so it would end the run alone. */
class InstallFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (moduleId.endsWith("/install.test.ts") ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig(({ mode }) => ({
  resolve: { alias: { "@": import.meta.dirname, "sendledger-sdk": `${import.meta.dirname}/sdk/src` } },
  test: {
    include: [mode === "keep" ? "test/stored-data/keep.ts" : "**/*.test.ts"],
    exclude: ["**/node_modules/**", ".next/**"],
    globalSetup: "test/support/global-setup.ts",
    // Much of a test is waiting on another process, so this suits two cores too. Many more would use up Postgres's connections.
    maxWorkers: 3,
    sequence: { sequencer: InstallFirst },
    // No test replaces a module, and loading them all again for each file takes a tenth of the run.
    isolate: false,
    // Limits only end a hung test. No test asserts a speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}));
