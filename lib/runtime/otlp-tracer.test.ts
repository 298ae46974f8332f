import { expect, test } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { readEnvironment } from "@/lib/settings/environment";
import { summarize } from "@/lib/settings/summary";
import { idIn, mailWith, signedIn, withSmtp } from "@/test/doors/support";
import { APP_SPAN, collectorForTest, inTrace, traceId } from "@/test/support/collector";
import { EVENTUALLY } from "@/test/support/processes";
import { worldForTest } from "@/test/support/world";

const NOTICE = { stream: "shipment", subject: "Private subject", text: "Private text" };
const RESEND = { from: "shop@example.com", subject: NOTICE.subject, text: NOTICE.text };

async function tracedWorld(options = {}) {
  const collector = await collectorForTest();
  const world = await worldForTest({ ...options, env: collector.env });
  return {
    ...world,
    collector,
    notice: (to, headers, fields = {}) =>
      world.post("/messages", { ...NOTICE, to, ...fields }, { "idempotency-key": to, ...headers }),
    async spans(...others) {
      for (const { ctx } of [world, ...others]) await ctx.tracer.flush();
      return collector.spans();
    },
  };
}

const attemptsIn = (spans) => spans.filter(({ name }) => name === "attempt");

test("each door's attempts are children of its request, in the app's trace, and no span holds anything private", async () => {
  const world = await tracedWorld({ fakes: { main: { type: "resend", echo: true } }, settings: { smtp: {} } });
  await world.notice("flaky@example.com", inTrace(1), { accountId: "Private account", reference: "Private reference" });
  const batch = ["ann", "malformed"].map((name) => ({
    ...NOTICE,
    to: `${name}@example.com`,
    idempotencyKey: `Private-${name}`,
  }));
  await world.post("/messages/batch", { messages: batch }, inTrace(2));
  const signUps = await Promise.all(
    [3, 4].map((n) =>
      world.post("/verifications", { accountId: `Private-${n}`, email: `p${n}@example.com` }, inTrace(n)),
    ),
  );
  await world.post("/api/resend/emails", { ...RESEND, to: "bob@example.com", cc: "cyd@example.com" }, inTrace(5));
  await world.post("/api/resend/emails/batch", [{ ...RESEND, to: "dia@example.com" }], inTrace(6));
  const smtp = await signedIn((await withSmtp(world)).port);
  const relayed = idIn(await smtp.send(mailWith(`Traceparent: ${inTrace(7).traceparent}\nTracestate: a=b`)));
  await world.drain();
  world.clock.advance(5 * MINUTE);
  await world.post(`/verifications/${signUps[0].body.id}/resend`, {}, inTrace(8));
  await world.notice("flaky@example.com", inTrace(9), { accountId: "Private account", reference: "Private reference" });
  await world.notice("Private not an address", { ...inTrace(10), "idempotency-key": "bad" });
  await world.get("/search?q=ann@example.com");
  await world.drain();

  const spans = await world.spans();
  const requests = spans.filter(({ name }) => name !== "attempt");
  const told = requests.map(({ traceId, spanId, parentSpanId, name }) => {
    const children = spans.filter((span) => span.traceId === traceId && span.parentSpanId === spanId);
    return [traceId, [parentSpanId, name, ...children.map((span) => span["sendledger.outcome"]).sort()].join(" ")];
  });
  expect(Object.fromEntries(told)).toEqual(
    Object.fromEntries(
      [
        "POST /api/v1/messages accepted unavailable unavailable",
        "POST /api/v1/messages/batch accepted invalid_request",
        "POST /api/v1/verifications accepted",
        "POST /api/v1/verifications accepted",
        "POST /api/resend/emails accepted",
        "POST /api/resend/emails/batch accepted",
        "SMTP DATA accepted",
        "POST /api/v1/verifications/{id}/resend accepted",
        "POST /api/v1/messages",
        "POST /api/v1/messages",
      ].map((line, index) => [traceId(index + 1), `${APP_SPAN} ${line}`]),
    ),
  );
  expect(attemptsIn(spans)).toHaveLength(world.fake.requests.length);
  expect(attemptsIn(spans).filter((span) => span.traceId === traceId(1))).toMatchObject([
    { failed: true, "sendledger.attempt": 1, "sendledger.status": 503, "sendledger.delay_ms": expect.any(Number) },
    { failed: true, "sendledger.attempt": 2, "sendledger.state": "pending_delivery" },
    { failed: false, service: "sendledger", "sendledger.provider": "main", "sendledger.stream": "shipment" },
  ]);
  expect(requests.at(-1)).toMatchObject({ failed: false, "http.response.status_code": 422 });
  expect(spans.map((span) => span["sendledger.message.id"])).toContain(relayed);
  expect(world.collector.everything()).not.toMatch(/private|@|example|slv_|api-key/i);
  expect(JSON.stringify(world.fake.mailbox)).not.toMatch(/traceparent|tracestate/i);
});

test("a malformed traceparent starts a new trace, an unsampled one makes no span, and a later version is read", async () => {
  const world = await tracedWorld({ settings: { smtp: {} } });
  const { traceparent: good } = inTrace(1);
  const malformed = [
    "ann@example.com",
    good.toUpperCase(),
    `${good}-more`,
    `${good}, ${good}`,
    good.replace("00", "ff"),
    good.replace(traceId(1), "0".repeat(32)),
    good.replace(APP_SPAN, "0".repeat(16)),
  ];
  for (const [n, traceparent] of malformed.entries())
    expect((await world.notice(`p${n}@example.com`, { traceparent })).status).toBe(202);
  const smtp = await signedIn((await withSmtp(world)).port);
  expect(await smtp.send(mailWith(`traceparent: ${good}\ntraceparent: \xff`))).toMatch(/^250 /);
  await world.notice("unsampled@example.com", inTrace(2, "00"));
  await world.notice("later@example.com", { traceparent: `01${inTrace(3).traceparent.slice(2)}-more` });
  await world.drain();

  const spans = await world.spans();
  expect(world.fake.mailbox).toHaveLength(10);
  expect(spans.filter(({ parentSpanId }) => !parentSpanId)).toHaveLength(8);
  expect(new Set(attemptsIn(spans).map((span) => span.traceId)).size).toBe(9);
  expect(spans.map((span) => span.traceId).filter((id) => id.startsWith("aaaaaaaa"))).toEqual([traceId(3), traceId(3)]);
});

test("an attempt whose lease expires gets its span from the process that ends it", async () => {
  const world = await tracedWorld({ fakes: { main: { deduplicates: false } } });
  const other = await world.openProcess();
  await world.notice("ann@example.com", inTrace(1));
  let meanwhile = [];
  world.fake.onAccept(async () => {
    world.clock.advance(MINUTE);
    await other.dispatcher.pass(world.limits());
    meanwhile = attemptsIn(await world.spans(other));
  });
  await world.dispatch();
  expect(meanwhile).toMatchObject([{ traceId: traceId(1), failed: true, "sendledger.outcome": "unknown" }]);
  const [, late] = attemptsIn(await world.spans());
  expect(late["sendledger.outcome"]).toBe("accepted");
  expect(BigInt(late.endTimeUnixNano) - BigInt(late.startTimeUnixNano)).toBe(60_000_000_000n);
});

test("a collector that refuses costs a warning, and no mail", async () => {
  const world = await tracedWorld();
  world.collector.receiver.answer = () => ({ status: 401 });
  await world.sendMany(3);
  await world.drain();
  await world.ctx.tracer.flush();
  expect(await world.states()).toEqual({ accepted: 3 });
  expect(world.logs).toContainEqual(expect.objectContaining({ level: "warn", msg: "traces" }));
});

test("a batch that fails in the background is a warning of one line, which names the cause", async () => {
  const { ctx, collector, logs } = await tracedWorld();
  collector.receiver.answer = () => ({ status: 401 });
  // A full batch goes without waiting for the SDK's timer.
  for (let n = 0; n < 512; n++) ctx.tracer.start("attempt", "client", null, 0).end(1, {}, false);
  await expect
    .poll(() => logs.find(({ msg }) => msg === "traces"), EVENTUALLY)
    .toMatchObject({ level: "warn", problem: "OTLPExporterError: Unauthorized" });
});

test("the standard variables choose where traces go, and one that cannot be used is a warning", async () => {
  const at = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:1/otlp/" };
  const read = (more) => readEnvironment({ ...at, ...more });
  expect(read({}).traces).toEqual({ url: "http://127.0.0.1:1/otlp/v1/traces", protocol: "http/protobuf" });
  expect(
    read({
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://127.0.0.1:2/own",
      OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "http/json",
    }).traces,
  ).toEqual({ url: "http://127.0.0.1:2/own", protocol: "http/json" });
  for (const off of [
    { OTEL_EXPORTER_OTLP_ENDPOINT: "" },
    { OTEL_SDK_DISABLED: "TRUE" },
    { OTEL_TRACES_EXPORTER: "none" },
  ])
    expect(read(off).traces).toBeUndefined();
  expect(read({ OTEL_EXPORTER_OTLP_ENDPOINT: "127.0.0.1:1" }).tracesWarning).toMatch(/not a full http/);

  const { ctx } = await worldForTest({ env: { ...at, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" } });
  expect(ctx.tracer).toBeUndefined();
  expect(summarize(ctx.settings)).toContain("Warning: OTEL_EXPORTER_OTLP_PROTOCOL is grpc, so traces are off.");
});
