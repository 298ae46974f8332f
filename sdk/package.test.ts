import { execFile } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { listenForTest } from "@/test/support/listen";
import { folderForTest, ROOT } from "@/test/support/processes";
import { API_KEY, worldForTest } from "@/test/support/world";

const program = (url) => `
import { decideRetry, type Message, parseRetryAfter, Sendledger, verifyWebhook } from "sendledger-sdk";
import { authMail } from "sendledger-sdk/better-auth";

const ledger = new Sendledger({ url: "${url}", apiKey: "${API_KEY}" });
const { messages } = ledger;
authMail(ledger).magicLink.sendMagicLink({ email: "ann@example.com", url: "https://app.example.com/in" });
const notice = { idempotencyKey: "order-1", stream: "shipment", to: "ann@example.com", subject: "Shipped" };
// @ts-expect-error a subject needs html or text
const incomplete = () => messages.send(notice);
const proved = (body: string): string | undefined => {
  const event = verifyWebhook(body, new Headers(), "whsec_");
  return event.type === "verification.verified" ? event.data.email : undefined;
};
const policy = { base: 2000, cap: 32_000, attempts: 5, elapsed: 180_000 };
const next = decideRetry(policy, { attempts: 1, elapsedMs: 0, waitMs: parseRetryAfter("7", 0), random: 0 });
messages.send({ ...notice, text: "Soon." }).then(({ state }: Message) => console.log(JSON.stringify({ state, next })));
`;

test("packed and installed in an empty project, it type-checks and runs from ESM and CommonJS", async () => {
  const world = await worldForTest();
  const [url, cwd] = [await listenForTest(world.fetch), folderForTest()];
  const run = (command, ...args) =>
    promisify(execFile)(command, args, { cwd }).catch(({ stdout, stderr }) => expect.fail(stdout + stderr));

  await run("npm", "pack", path.join(ROOT, "sdk"));
  const [tarball] = readdirSync(cwd);
  writeFileSync(path.join(cwd, "package.json"), "{}");
  const installed = await run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`);
  expect(installed.stderr).not.toMatch(/EBADENGINE/);
  expect(readdirSync(path.join(cwd, "node_modules")).filter((name) => !name.startsWith("."))).toEqual([
    "sendledger-sdk",
    "standardwebhooks",
  ]);

  for (const file of ["app.mts", "app.cts"]) writeFileSync(path.join(cwd, file), program(url));
  await run(path.join(ROOT, "node_modules/.bin/tsc"), "--strict", "--module", "node16", "app.mts", "app.cts");
  for (const file of ["app.mjs", "app.cjs"]) {
    // Without the flag, a `require` of ESM would pass here and fail in older tools.
    const { stdout } = await run(process.execPath, "--no-experimental-require-module", file);
    expect(JSON.parse(stdout)).toEqual({
      state: "pending_delivery",
      next: { retry: true, delayMs: 7000, delayReason: "retry_after" },
    });
  }
  expect((await world.get("/messages?stream=shipment")).body.items).toMatchObject([{ state: "pending_delivery" }]);
  expect((await world.get("/messages?template=magic-link")).body.items).toHaveLength(2);
});
