import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { serve } from "@hono/node-server";
import { expect, onTestFinished, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { PROBLEM_STATUS } from "@/lib/base/errors";
import { freePort } from "@/scripts/postgres.js";
import { API_KEY, worldForTest } from "@/test/support/world";

test("every curl line in the reference works as it stands, in a shell", async () => {
  const port = await freePort();
  const world = await worldForTest({ env: { SENDLEDGER_URL: `http://127.0.0.1:${port}` } });
  const server = serve({ fetch: world.fetch, port, hostname: "127.0.0.1", overrideGlobalObjects: false });
  onTestFinished(() => void server.close());
  let serial = 0;

  /** A record that the example can be tried on, as `$ID` and `$TOKEN`. */
  async function recordFor(path) {
    const email = `person${++serial}@example.com`;
    if (path.includes("/messages/{id}")) {
      const { id } = await world.send(`malformed+${serial}@example.com`);
      await world.dispatch();
      return { ID: id };
    }
    if (path.endsWith("/complete")) {
      const own = { accountId: "account-8", link: "https://app.example.com/v" };
      return { ID: (await world.verify("bob@example.com", own)).id };
    }
    if (!path.includes("/verifications/")) return {};
    const { id } = await world.verify(email);
    await world.drain();
    world.clock.advance(2 * MINUTE);
    return { ID: id, TOKEN: world.tokenSentTo(email) };
  }

  const { paths } = (await world.get("/openapi.json")).body;
  const tried = [];
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, { responses, "x-codeSamples": samples = [] }] of Object.entries(operations)) {
      for (const { source } of samples) {
        const env = { PATH: process.env.PATH, SENDLEDGER_API_KEY: API_KEY, ...(await recordFor(path)) };
        const { stdout } = await promisify(execFile)("sh", ["-c", `${source} -s -w ' %{http_code}'`], { env });
        expect(stdout.slice(-3), `${source}\n${stdout}`).toBe(Object.keys(responses)[0]);
        tried.push(`${method} ${path.replace("/api/v1", "")}`);
      }
    }
  }
  expect(tried).toEqual(
    expect.arrayContaining([
      "post /messages",
      "post /verifications",
      "post /verifications/confirm",
      "get /verifications/{id}",
    ]),
  );
  await world.drain();
  expect(world.fake.mailbox).toContainEqual(expect.objectContaining({ to: "ann@example.com", subject: "On its way" }));
});

test("the reference has this installation's address, streams and templates, and every error code", async () => {
  const world = await worldForTest({ settings: { streams: { invoices: {} } } });
  const { info, paths } = (await world.get("/openapi.json")).body;
  for (const text of [
    "http://ledger.test/api/v1",
    "`invoices`",
    "`shipment-status`",
    "`trackingNumber`",
    ...Object.keys(PROBLEM_STATUS),
  ])
    expect(info.description).toContain(text);
  expect(paths["/api/v1/messages"].post.responses[409].description).toContain("idempotency_conflict");
});
