import { createRequire } from "node:module";
import { build } from "esbuild";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { listenForTest } from "@/test/support/listen";
import { API_KEY, worldForTest } from "@/test/support/world";

const { EdgeRuntime } = createRequire(import.meta.url)("next/dist/compiled/edge-runtime");

/** Runs the body of an async function in Next's own edge sandbox, with the SDK as `sdk`. */
async function onTheEdge(body) {
  const { outputFiles } = await build({
    entryPoints: [`${import.meta.dirname}/src/index.ts`],
    bundle: true,
    platform: "browser",
    globalName: "sdk",
    write: false,
  });
  const runtime = new EdgeRuntime();
  runtime.evaluate(outputFiles[0].text);
  return JSON.parse(await runtime.evaluate(`(async () => { ${body} })().then(JSON.stringify)`));
}

test("on the edge runtime it sends, retries, times out, obeys a signal and checks a webhook", async () => {
  const world = await worldForTest();
  let requests = 0;
  const url = await listenForTest((request) =>
    ++requests === 1 ? new Response(null, { status: 503 }) : world.fetch(request),
  );
  const silent = await listenForTest(() => new Promise(() => undefined));
  const [secret, event, now] = [`whsec_${btoa("a secret for tests only")}`, '{"type":"message.delivered"}', new Date()];
  const headers = {
    "webhook-id": "1",
    "webhook-timestamp": `${Math.floor(now.getTime() / 1000)}`,
    "webhook-signature": new Webhook(secret).sign("1", now, event),
  };

  const results = await onTheEdge(`
    const client = (url, more) => new sdk.Sendledger({ url, apiKey: "${API_KEY}", retry: { base: 1, attempts: 2 }, ...more });
    const { messages, verifications } = client("${url}");
    const sent = await messages.send({ idempotencyKey: "1", stream: "shipment", to: "ann@example.com", subject: "Hi", text: "Hello" });
    const controller = new AbortController();
    const stopped = client("${silent}").messages.get(sent.id, { signal: controller.signal }).catch((reason) => reason);
    controller.abort("enough");
    const check = (body) => sdk.verifyWebhook(body, new Headers(${JSON.stringify(headers)}), "${secret}").type;
    return [
      sent.state,
      (await verifications.create({ accountId: "1", email: "bob@example.com" })).status,
      await client("${silent}", { timeoutMs: 5 }).messages.get(sent.id).catch((error) => error.code),
      await stopped,
      check('${event}'),
      check(new TextEncoder().encode('${event}')),
    ];`);
  expect(results).toEqual([
    "pending_delivery",
    "pending",
    "no_reply",
    "enough",
    "message.delivered",
    "message.delivered",
  ]);
});
