import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { ensureProgram } from "../scripts/programs.js";
import { worldForTest } from "./support/world";

test("when the provider echoes addresses and links, neither the logs nor a dump holds one", async () => {
  const webhooks = [{ url: "http://127.0.0.1:9/hook", secret: `whsec_${"a".repeat(32)}` }];
  const world = await worldForTest({ fakes: { main: { echo: true } }, settings: { webhooks } });
  const [ours, theirs, notice] = ["first.person@example.com", "second.person@example.com", "third.person@example.com"];
  const ownToken = "ownToken0123456789abcdefgh";
  const bare = {
    kind: "raw",
    status: 503,
    body: `Bad token ${ownToken} and code 492817 for ${encodeURIComponent(theirs)}`,
  };
  for (const to of [ours, theirs, notice]) {
    world.fake.script(to, [
      { kind: "unavailable" },
      { kind: "throttle" },
      ...(to === theirs ? [bare] : []),
      { kind: "invalid_recipient" },
    ]);
  }
  await world.verify(ours, { accountId: ours });
  await world.verify(theirs, { link: `https://app.example.com/v?token=${ownToken}`, data: { code: "492817" } });
  const { id } = await world.send(notice, { accountId: notice, reference: notice }, `order:${notice}`);
  await world.drain();
  await world.reconcile();
  const [token] = /slv_[\w-]+/.exec(world.fake.requests.find(({ to }) => to === ours).bytes);
  await world.post("/verifications/confirm", { token });
  await world.post("/bulk-actions", { action: "close", filter: { to: notice }, note: `Asked by ${notice}` });

  expect((await world.message(id)).attempts[0].body).toContain("***@example.com");
  expect(world.logs.find(({ messageId }) => messageId === id)).toMatchObject({
    accountId: "***@example.com",
    attempt: 1,
    status: 503,
    providerRequestId: expect.any(String),
    recipientHash: expect.any(String),
    delayMs: expect.any(Number),
    delayReason: "backoff",
    nextAttemptAt: expect.any(String),
  });
  const pgDump = path.join(path.dirname(realpathSync(ensureProgram("postgres"))), "pg_dump");
  const dump = execFileSync(pgDump, [world.databaseUrl], { encoding: "utf8" });
  expect(dump).toContain(id);
  const everything = dump + JSON.stringify(world.logs);
  for (const secret of [
    "first.person",
    "second.person",
    "third.person",
    token.slice(4),
    ownToken,
    "code 492817",
    world.fake.settings.apiKey,
  ]) {
    expect(everything).not.toContain(secret);
    expect(everything).not.toContain(Buffer.from(secret).toString("hex"));
  }
});
