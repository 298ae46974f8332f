import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { startFake } from "@/lib/providers/fake/server";
import { EVENTUALLY, folderForTest, launchServer, ROOT } from "../support/processes";

// As in a user's shell: nothing of the npm script or the test run that started this.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(package|lifecycle|config_local)|NODE_ENV|VITEST)/.test(name)),
);
const run = (cwd, command, ...args) => promisify(execFile)(command, args, { cwd, env });

const SOURCES = {
  async "npm pack"(folder) {
    await run(ROOT, "npm", "pack", "--ignore-scripts", "--pack-destination", folder);
    return path.join(folder, readdirSync(folder)[0]);
  },
  /** A repository of the files as they are now, so that it does not matter what is committed. */
  async "a git URL"(folder) {
    const git = (...args) => run(folder, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...args);
    await git("init", "--quiet");
    await git("--work-tree", ROOT, "add", "--all");
    await git("commit", "--quiet", "--no-gpg-sign", "--message", "test");
    return `git+file://${folder}`;
  },
};

// Both sources have the same dependencies, so the second finds them installed. All else starts afresh.
const cwd = mkdtempSync(path.join(tmpdir(), "sendledger-install-"));
const remove = (name) => rmSync(path.join(cwd, name), { recursive: true, force: true, maxRetries: 5 });
afterAll(() => remove("."));

test.for(Object.keys(SOURCES))("installed from %s, serve verifies a sign-up", { timeout: 900_000 }, async (source) => {
  for (const name of ["node_modules/sendledger", "package-lock.json", "data"]) remove(name);
  writeFileSync(path.join(cwd, "package.json"), "{}");
  const from = await SOURCES[source](folderForTest());
  const { stderr } = await run(cwd, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", from);
  expect(stderr).not.toContain("EBADENGINE");

  const fake = await startFake();
  onTestFinished(fake.close);
  const server = await launchServer(["serve"], {
    cwd,
    bin: path.join(cwd, "node_modules/.bin/sendledger"),
    settings: { from: "shop@example.com", providers: { main: fake.settings } },
  });
  const { body } = await server.call("POST", "/verifications", { accountId: "a1", email: "ann@example.com" });
  await expect.poll(() => fake.mailbox.length, EVENTUALLY).toBe(1);
  const [link] = /http\S+slv_[\w-]+/.exec(fake.mailbox[0].text);
  await fetch(link, { method: "POST" });
  expect((await server.call("GET", `/verifications/${body.id}`)).body.status).toBe("verified");

  const page = await (await fetch(`${server.url}/sign-in`)).text();
  const [script] = /\/_next\/static\/[^"]+\.js/.exec(page);
  expect((await fetch(`${server.url}${script}`)).status).toBe(200);
  expect((await server.stop()).code).toBe(0);
});
