import path from "node:path";
import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { startFake } from "@/lib/providers/fake/server";
import { databaseForTest, testSecret } from "../support/database";
import { EVENTUALLY, folderForTest, launchServer, ROOT } from "../support/processes";
import { httpServerForTest } from "../support/provider";

const NEXT = path.join(ROOT, "node_modules/next/dist/bin/next");
const WAYS = {
  serve: { args: ["serve"] },
  "next start": { args: ["start", ROOT, "--hostname", "127.0.0.1"], bin: NEXT },
};
const UNDER_CRON = { SENDLEDGER_WORKER: "off", CRON_SECRET: "tick" };

test.each([
  ["next start", "its loops", {}],
  ["next start", "cron", UNDER_CRON],
  ["serve", "cron", UNDER_CRON],
])("%s under %s verifies a sign-up with no cron call, and answers strays as problems", async (way, _, more) => {
  const fake = await startFake();
  onTestFinished(fake.close);
  const { args, bin } = WAYS[way];
  const cwd = folderForTest();
  const env = {
    DATABASE_URL: await databaseForTest(),
    SENDLEDGER_SECRET: testSecret(),
    SENDLEDGER_PACKAGE_ROOT: ROOT,
    NEXT_TELEMETRY_DISABLED: "1",
    ...more,
  };
  const settings = { from: "shop@example.com", providers: { main: fake.settings } };
  const { call, url } = await launchServer(args, { bin, cwd, env, settings });

  const { body: created } = await call("POST", "/verifications", { accountId: "1", email: "ann@example.com" });
  await expect.poll(() => fake.mailbox, EVENTUALLY).toHaveLength(1);
  const [token] = /slv_[\w-]+/.exec(fake.mailbox[0].text);
  expect((await fetch(`${url}/verify/${token}`)).status).toBe(200);
  expect((await call("POST", "/verifications/confirm", { token })).body).toMatchObject({
    id: created.id,
    status: "verified",
  });

  const strays = [
    ["GET", "/nothing"],
    ["PUT", "/messages"],
    ["GET", "/api/v2/messages"],
    ...(bin ? [] : [["GET", "/messages/100%"]]),
  ];
  for (const [method, route] of strays) {
    const { status, headers, body } = await call(method, route);
    expect([status, headers.get("content-type"), body.code], route).toEqual([
      404,
      "application/problem+json",
      "not_found",
    ]);
  }
});

test("on SIGTERM, next start records the reply to a request in flight before it exits", async () => {
  const sends = [];
  const baseUrl = await httpServerForTest((request, response) =>
    request.method === "POST" ? sends.push(response) : response.writeHead(404).end(),
  );
  const env = {
    DATABASE_URL: await databaseForTest(),
    SENDLEDGER_SECRET: testSecret(),
    SENDLEDGER_PACKAGE_ROOT: ROOT,
    NEXT_TELEMETRY_DISABLED: "1",
  };
  const settings = {
    from: "shop@example.com",
    providers: { main: { type: "infrai", apiKey: "a-key-for-tests", baseUrl } },
    streams: { shipment: { retry: { timeout: "2m" } } },
  };
  const { args, bin } = WAYS["next start"];
  const server = await launchServer(args, { bin, env, settings });
  const notice = { stream: "shipment", to: "ann@example.com", subject: "Shipped", text: "On its way." };
  await server.call("POST", "/messages", notice, { "idempotency-key": "one" });
  await expect.poll(() => sends, EVENTUALLY).toHaveLength(1);

  const stopped = server.stop("SIGTERM");
  await expect.poll(() => fetch(server.url).catch(() => "closed"), EVENTUALLY).toBe("closed");
  sends[0].end(JSON.stringify({ ok: true, data: { id: "em_1" } }));
  expect((await stopped).code).toBe(0);
  const sql = postgres(env.DATABASE_URL);
  expect([...(await sql`select outcome from attempts`.finally(() => sql.end()))]).toEqual([{ outcome: "accepted" }]);
});
