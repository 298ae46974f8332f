import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startFake } from "@/lib/providers/fake/server";
import { APP_SPAN, collectorForTest, inTrace, traceId } from "../support/collector";
import { databaseForTest, testSecret } from "../support/database";
import { EVENTUALLY, folderForTest, launch, launchServer, ROOT } from "../support/processes";

const SIGN_UP = { accountId: "1", email: "ann@example.com" };
/** So that only a flush can have sent a span. */
const NO_TIMER = { OTEL_BSP_SCHEDULE_DELAY: "3600000" };

/** Gives the options for a process on one ledger. Each says as it exits whether it had loaded the SDK. */
async function installation() {
  const fake = await startFake();
  onTestFinished(fake.close);
  const probe = path.join(folderForTest(), "probe.cjs");
  writeFileSync(
    probe,
    `process.on("exit", () => console.error("SDK:", Object.keys(require.cache).some((file) => /@opentelemetry.(?!api)/.test(file))));`,
  );
  const shared = {
    DATABASE_URL: await databaseForTest(),
    SENDLEDGER_SECRET: testSecret(),
    SENDLEDGER_PUBLIC_URL: "http://127.0.0.1",
    NODE_OPTIONS: `--require ${probe}`,
  };
  const settings = { from: "shop@example.com", providers: { main: fake.settings } };
  return { fake, optionsWith: (env) => ({ settings, env: { ...shared, ...env } }) };
}
const WEB = { SENDLEDGER_PUBLIC_URL: "" };

test("web and worker apart add to the app's trace, flush at SIGTERM, and export none of Next's spans", async () => {
  const [{ fake, optionsWith }, collector] = [await installation(), await collectorForTest()];
  const traced = { ...collector.env, ...NO_TIMER, OTEL_EXPORTER_OTLP_HEADERS: "x-team=mail" };
  const worker = launch(["worker"], optionsWith({ ...traced, OTEL_SERVICE_NAME: "worker" }));
  const web = await launchServer(["serve", "--no-worker"], optionsWith({ ...traced, ...WEB }));
  await web.call("POST", "/verifications", SIGN_UP, inTrace(1));
  const mail = { from: "shop@example.com", to: "bob@example.com", subject: "Hi", text: "Hello" };
  await web.call("POST", "/api/resend/emails", mail, inTrace(2));
  await expect.poll(() => fake.mailbox, EVENTUALLY).toHaveLength(2);
  const [token] = /slv_[\w-]+/.exec(JSON.stringify(fake.mailbox));
  expect((await fetch(`${web.url}/verify/${token}`, { headers: inTrace(3) })).status).toBe(200);
  expect(collector.receiver.requests).toEqual([]);

  for (const product of [web, worker])
    expect(await product.stop()).toMatchObject({ code: 0, output: expect.stringContaining("SDK: true") });
  const [hot, throughNext, ...attempts] = collector.spans();
  expect([hot, throughNext]).toMatchObject([
    { traceId: traceId(1), parentSpanId: APP_SPAN, service: "sendledger", name: "POST /api/v1/verifications" },
    { traceId: traceId(2), parentSpanId: APP_SPAN, service: "sendledger", name: "POST /api/resend/emails" },
  ]);
  expect(attempts.toSorted((a, b) => a.traceId.localeCompare(b.traceId))).toMatchObject(
    [hot, throughNext].map(({ traceId, spanId }) => ({
      traceId,
      parentSpanId: spanId,
      service: "worker",
      name: "attempt",
    })),
  );
  expect(collector.receiver.requests[0]).toMatchObject({ path: "/v1/traces", headers: { "x-team": "mail" } });
  expect(collector.everything()).not.toMatch(/slv_|@/);
});

test("with traces off no SDK is loaded, and a worker that has them on still finds the trace, in protobuf", async () => {
  const [{ fake, optionsWith }, { receiver }] = [await installation(), await collectorForTest()];
  const worker = launch(["worker"], optionsWith({ OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url }));
  const web = await launchServer(["serve", "--no-worker"], optionsWith(WEB));
  // Ids that read as text among the bytes.
  const [trace, span] = ["the app's trace!", "its span"].map((text) => Buffer.from(text).toString("hex"));
  await web.call("POST", "/verifications", SIGN_UP, { traceparent: `00-${trace}-${span}-01` });
  await expect.poll(() => fake.mailbox, EVENTUALLY).toHaveLength(1);
  expect((await web.stop()).output).toContain("SDK: false");
  await worker.stop();
  expect(receiver.requests).toMatchObject([
    {
      headers: { "content-type": "application/x-protobuf" },
      body: expect.stringMatching(/the app's trace!.*its span.*attempt/s),
    },
  ]);
});

test("where no loop runs, a request's spans go out as soon as its mail has", async () => {
  const [{ optionsWith }, collector] = [await installation(), await collectorForTest()];
  const underCron = {
    SENDLEDGER_WORKER: "off",
    CRON_SECRET: "tick",
    SENDLEDGER_PACKAGE_ROOT: ROOT,
    NEXT_TELEMETRY_DISABLED: "1",
  };
  const { call } = await launchServer(["start", ROOT, "--hostname", "127.0.0.1"], {
    bin: path.join(ROOT, "node_modules/next/dist/bin/next"),
    ...optionsWith({ ...collector.env, ...NO_TIMER, ...WEB, ...underCron }),
  });
  await call("POST", "/verifications", SIGN_UP, inTrace(1));
  await expect.poll(collector.spans, EVENTUALLY).toMatchObject([
    { traceId: traceId(1), name: "POST /api/v1/verifications" },
    { traceId: traceId(1), name: "attempt" },
  ]);
});
