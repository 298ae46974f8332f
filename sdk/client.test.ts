import { expect, onTestFinished, test, vi } from "vitest";
import { MINUTE } from "@/lib/base/clock";
import { runEveryPass } from "@/lib/runtime/passes";
import { inTrace } from "@/test/support/collector";
import { listenForTest } from "@/test/support/listen";
import { receiverForTest } from "@/test/support/receiver";
import { API_KEY, worldForTest } from "@/test/support/world";
import { Sendledger, verifyWebhook } from "./src";

const NOTICE = {
  idempotencyKey: "order-1",
  stream: "shipment",
  to: "ann@example.com",
  subject: "Shipped",
  text: "Soon.",
};

const loseReply = (socket) => void socket.destroy();
const answer = (status, headers?) => () => new Response("From a proxy", { status, headers });

/** A client of the real API, behind a proxy. Each request reaches the API, and then meets the next of `faults`. */
async function clientForTest(worldOptions?) {
  const world = await worldForTest(worldOptions);
  const [faults, keys] = [[], []];
  const url = await listenForTest(async (request, { incoming }) => {
    keys.push(request.headers.get("idempotency-key"));
    const real = await world.fetch(request);
    return faults.shift()?.(incoming.socket) ?? real;
  });
  const clientWith = (options?) => new Sendledger({ url, apiKey: API_KEY, retry: { base: 1 }, ...options });
  return { world, faults, keys, client: clientWith(), clientWith };
}

test("lost replies and a proxy's failures are retried under one key, and one mail goes out", async () => {
  const { world, client, faults, keys } = await clientForTest();
  faults.push(loseReply, answer(502), answer(429));
  const message = await client.messages.send(NOTICE);
  await world.drain();
  expect(keys).toEqual(Array(4).fill("order-1"));
  expect(world.fake.mailbox).toHaveLength(1);
  expect(await client.messages.get(message.id)).toMatchObject({ state: "accepted", attempts: [{ number: 1 }] });
});

test("a resend whose reply is lost makes one link, and the cooldown is not waited out", async () => {
  const { world, client, faults, keys } = await clientForTest();
  const { id } = await client.verifications.create({ accountId: "1", email: "ann@example.com" });
  await world.drain();
  world.clock.advance(MINUTE);
  faults.push(loseReply);
  await client.verifications.resend(id);
  await expect(client.verifications.resend(id)).rejects.toMatchObject({
    code: "resend_cooldown",
    retryAfterMs: MINUTE,
  });
  await world.drain();
  expect([keys.length, new Set(keys).size, world.fake.mailbox.length]).toEqual([4, 3, 2]);

  faults.push(loseReply);
  const confirmed = await client.verifications.confirm(world.tokenSentTo("ann@example.com"));
  expect(confirmed).toMatchObject({ status: "verified", email: "ann@example.com" });
});

test("a refusal, a redirect, a wait past the budget and a close are each tried once", async () => {
  const { client, faults, keys } = await clientForTest();
  const refused = client.messages.send({ ...NOTICE, to: "ann" });
  await expect(refused).rejects.toMatchObject({ status: 422, code: "invalid_address", field: "to" });
  faults.push(answer(301, { location: "/api/v1/messages" }), answer(503, { "retry-after": "3600" }));
  await expect(client.messages.send(NOTICE)).rejects.toMatchObject({ status: 301, code: "unexpected_reply" });
  await expect(client.messages.send(NOTICE)).rejects.toMatchObject({ status: 503, retryAfterMs: 3_600_000 });

  const { items } = await client.messages.list({ to: "ann@example.com", cursor: undefined });
  faults.push(loseReply);
  await expect(client.messages.close(items[0].id)).rejects.toMatchObject({ code: "no_reply" });
  expect(keys).toHaveLength(5);
});

test("retries end with the budget, at a timeout too, or when the caller aborts", async () => {
  const { clientWith, faults, keys } = await clientForTest();
  faults.push(answer(500), answer(500));
  await expect(clientWith({ retry: { base: 1, attempts: 2 } }).messages.send(NOTICE)).rejects.toMatchObject({
    status: 500,
  });

  const caller = new AbortController();
  faults.push(() => answer(503, { "retry-after": "20" })(setTimeout(() => caller.abort(new Error("Gone")), 50)));
  await expect(clientWith().messages.send(NOTICE, { signal: caller.signal })).rejects.toThrow("Gone");
  expect(keys).toHaveLength(3);

  const url = await listenForTest(() => new Promise(() => {}));
  await expect(clientWith({ url, timeoutMs: 5 }).messages.send(NOTICE)).rejects.toMatchObject({
    code: "no_reply",
    cause: { name: "TimeoutError" },
  });
});

test("a batch fails item by item, and what cannot be a key or an id is never sent", async () => {
  const { client, keys } = await clientForTest();
  const items = await client.messages.sendBatch([NOTICE, { ...NOTICE, text: "Other." }]);
  expect(items).toMatchObject([{ status: 202 }, { error: { code: "idempotency_conflict" } }]);
  await expect(client.messages.send({ ...NOTICE, idempotencyKey: "two\nlines" })).rejects.toThrow(/visible ASCII/);
  await expect(client.verifications.get("../api-keys")).rejects.toThrow(/must be one that Sendledger gave/);
  expect(keys).toHaveLength(1);
});

test("a real webhook is accepted, and not when it is changed, unsigned or old", async () => {
  const [receiver, secret] = [await receiverForTest(), `whsec_${btoa("a secret for tests only")}`];
  const { world, client } = await clientForTest({
    settings: { webhooks: [{ url: receiver.url, secret, events: ["verification.rejected"] }] },
  });
  const { id } = await client.verifications.create({ accountId: "1", email: "ann@example.com" });
  await client.verifications.reject(id, "Abuse");
  await runEveryPass(world.ctx);
  const [{ body, headers }] = receiver.requests;
  vi.setSystemTime(world.clock.now());
  onTestFinished(() => void vi.useRealTimers());

  expect(verifyWebhook(body, headers, secret)).toMatchObject({ type: "verification.rejected", data: { id } });
  expect(verifyWebhook(Buffer.from(body), new Headers(headers), secret).data.id).toBe(id);
  expect(() => verifyWebhook(body.replace("rejected", "verified"), headers, secret)).toThrow(/signature/);
  expect(() => verifyWebhook(body, {}, secret)).toThrow(/signature/);
  vi.setSystemTime(world.clock.now() + 6 * MINUTE);
  expect(() => verifyWebhook(body, headers, secret)).toThrow(/signature/);
});

test("a call's traceparent is stored with its mail, and one that no header can hold stops nothing", async () => {
  const { world, client } = await clientForTest();
  await client.messages.send(NOTICE, inTrace(1));
  await client.verifications.create({ accountId: "1", email: "ann@example.com" }, inTrace(2));
  await client.messages.send({ ...NOTICE, idempotencyKey: "order-2" }, { traceparent: "one\ntwo" });
  const stored = await world.rows("select traceparent from messages order by id");
  expect(stored).toEqual([inTrace(1), inTrace(2), { traceparent: null }]);
});

test("a test waits for its mail in the sandbox, and for the next to the same address", async () => {
  const { world, client } = await clientForTest({
    fakes: { main: { type: "sandbox" } },
    settings: { providers: { main: { baseUrl: undefined } } },
  });
  const { to } = NOTICE;
  const waiting = client.sandbox.waitFor({ to, timeoutMs: 60_000 });
  await client.messages.send(NOTICE);
  await world.dispatch();
  const first = await waiting;
  expect(first).toMatchObject({ to, subject: "Shipped", text: "Soon." });
  await expect(client.sandbox.waitFor({ to, after: first, timeoutMs: 0 })).rejects.toMatchObject({ code: "not_found" });

  await client.messages.send({ ...NOTICE, idempotencyKey: "order-2", subject: "Delivered" });
  await world.dispatch();
  expect((await client.sandbox.waitFor({ to, after: first })).subject).toBe("Delivered");
  expect((await client.sandbox.waitFor({ to, subject: /ship/gi })).id).toBe(first.id);
  await client.sandbox.clear();
  expect((await client.sandbox.list()).items).toEqual([]);
});
