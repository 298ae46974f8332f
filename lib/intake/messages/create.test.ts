import { expect, test } from "vitest";
import { HOUR, iso, MINUTE } from "@/lib/base/clock";
import { worldForTest } from "@/test/support/world";

const NOTICE = { stream: "shipment", to: "ann@example.com", subject: "Shipped", text: "On its way." };
const keyed = (key) => ({ "idempotency-key": key });

test("50 simultaneous posts of one key make one message and one mail", async () => {
  const world = await worldForTest();
  const answers = await Promise.all(
    Array.from({ length: 50 }, () => world.post("/messages", NOTICE, keyed("order-1"))),
  );
  expect(new Set(answers.map(({ status, body }) => `${status} ${body.id}`)).size).toBe(1);
  expect(answers.filter(({ headers }) => headers.get("idempotent-replayed") === "true")).toHaveLength(49);
  await world.dispatch();
  expect(world.fake.requests.map(({ key }) => key)).toEqual(["order-1"]);
});

test("simultaneous posts each get their own answer, at the ends of time too", async () => {
  const world = await worldForTest();
  await world.post("/suppressions", { address: "gone@example.com", reason: "manual" });
  const requests = [
    { reference: "plain" },
    { reference: "blocked", to: "gone@example.com" },
    { reference: "last", sendAt: "9999-12-31T23:59:59-23:59" },
    { reference: "first", sendAt: "0000-01-01T00:00:00+23:59" },
  ];
  const answers = await Promise.all(
    requests.map((fields) => world.post("/messages", { ...NOTICE, ...fields }, keyed(fields.reference))),
  );
  expect(answers.map(({ body }) => body.code ?? `${body.reference} ${body.state}`)).toEqual([
    "plain pending_delivery",
    "blocked undeliverable",
    "invalid_field",
    "first pending_delivery",
  ]);
  const always = new URLSearchParams({ changedSince: requests[3].sendAt, until: requests[2].sendAt });
  expect((await world.get(`/messages?${always}`)).body.items).toHaveLength(3);
});

test("a replay may differ in key order and spacing and come after expiry; another request conflicts", async () => {
  const world = await worldForTest();
  const expiresAt = iso(world.clock.now() + MINUTE);
  const request = {
    stream: "shipment",
    to: "ann@example.com",
    template: "shipment-status",
    data: { trackingNumber: "1", status: "sent" },
    expiresAt,
  };
  const first = await world.post("/messages", request, keyed("k"));
  world.clock.advance(HOUR);
  const reordered = JSON.stringify(
    { ...Object.fromEntries(Object.entries(request).reverse()), data: { status: "sent", trackingNumber: "1" } },
    null,
    4,
  );
  expect(await world.post("/messages", reordered, keyed("k"))).toMatchObject({
    status: 202,
    body: { id: first.body.id },
  });
  expect(
    await world.post("/messages", { ...request, to: "bo@example.com", expiresAt: undefined }, keyed("k")),
  ).toMatchObject({ status: 409, body: { code: "idempotency_conflict" } });
  expect(await world.rows("select kind, fields from key_repeats order by id")).toEqual([
    { kind: "replay", fields: [] },
    { kind: "conflict", fields: ["expiresAt", "to"] },
  ]);
});

test("a bad request gets a problem document that names its cause, and stores nothing", async () => {
  const world = await worldForTest();
  const templated = { stream: "shipment", to: "ann@example.com", template: "shipment-status" };
  const cases = [
    [NOTICE, {}, 400, "missing_idempotency_key", "Idempotency-Key"],
    [NOTICE, keyed("sl:mine"), 422, "invalid_field", "Idempotency-Key"],
    [NOTICE, keyed("x".repeat(201)), 422, "invalid_field", "Idempotency-Key"],
    ['{"stream":', keyed("k"), 400, "unreadable_body", undefined],
    [Buffer.from([0x22, 0xff, 0x22]), keyed("k"), 400, "unreadable_body", undefined],
    ["[".repeat(100_000), keyed("k"), 400, "unreadable_body", undefined],
    [{ ...NOTICE, text: "x".repeat(11_000_000) }, keyed("k"), 413, "too_large", undefined],
    ["[]", keyed("k"), 422, "invalid_field", undefined],
    [{ ...NOTICE, to: "ann@" }, keyed("k"), 422, "invalid_address", "to"],
    [{ ...NOTICE, stream: "constructor" }, keyed("k"), 422, "invalid_field", "stream"],
    [{ ...NOTICE, sendat: "now" }, keyed("k"), 422, "invalid_field", "sendat"],
    [{ ...NOTICE, text: undefined }, keyed("k"), 422, "invalid_field", "text"],
    [{ ...NOTICE, accountId: "a\0b" }, keyed("k"), 422, "invalid_field", "accountId"],
    [{ ...NOTICE, expiresAt: "2020-01-01T00:00:00Z" }, keyed("k"), 422, "invalid_field", "expiresAt"],
    [{ ...NOTICE, headers: { "X-MC-SendAt": "2100-01-01" } }, keyed("k"), 422, "invalid_field", "headers.X-MC-SendAt"],
    [{ ...NOTICE, headers: { Bcc: "x@example.com" } }, keyed("k"), 422, "invalid_field", "headers.Bcc"],
    [{ ...NOTICE, headers: { "X-Order": "1" } }, keyed("k"), 422, "invalid_field", "headers"],
    [{ ...templated, data: { status: "sent" } }, keyed("k"), 422, "missing_variable", "data.trackingNumber"],
    [{ ...templated, template: "../shipment" }, keyed("k"), 422, "invalid_template", "template"],
    [{ ...templated, timeZone: "Mars/Olympus" }, keyed("k"), 422, "invalid_field", "timeZone"],
  ];
  for (const [body, headers, status, code, field] of cases) {
    const answer = await world.post("/messages", body, headers);
    expect([answer.status, answer.body.code, answer.body.field]).toEqual([status, code, field]);
    expect(answer.headers.get("content-type")).toBe("application/problem+json");
  }
  expect(
    await world.rows("select from messages union all select from contents union all select from deliveries"),
  ).toEqual([]);
});

test("an endless or deeply nested body is refused without being read to its end", async () => {
  const world = await worldForTest();
  for (const [filler, status, mostRead] of [
    [" ", 413, 170],
    ["[", 400, 5],
  ]) {
    let chunks = 0;
    const body = new ReadableStream({
      pull(controller) {
        chunks++;
        controller.enqueue(Buffer.alloc(65_536, filler));
      },
    });
    const headers = { authorization: `Bearer ${world.ctx.settings.environment.apiKey}`, ...keyed("k") };
    const answer = await world.fetch(
      new Request("http://ledger.test/api/v1/messages", { method: "POST", body, duplex: "half", headers }),
    );
    expect(answer.status).toBe(status);
    expect(chunks).toBeLessThan(mostRead);
  }
});

test("a batch answers in order, and a bad item fails alone", async () => {
  const world = await worldForTest();
  const messages = [
    { ...NOTICE, idempotencyKey: "a" },
    { ...NOTICE, idempotencyKey: "b", to: "nobody" },
    { ...NOTICE, idempotencyKey: "a" },
    { ...NOTICE, idempotencyKey: "a", text: "Other" },
    NOTICE,
    null,
  ];
  const { items } = (await world.post("/messages/batch", { messages })).body;
  expect(items.map(({ status }) => status)).toEqual([202, 422, 202, 409, 400, 400]);
  expect(items[2].message.id).toBe(items[0].message.id);
  expect(await world.states()).toEqual({ pending_delivery: 1 });
  expect((await world.post("/messages/batch", { messages: Array(1001).fill(NOTICE) })).body).toMatchObject({
    status: 422,
    field: "messages",
  });
});

test("an unusual address works, and a line break in a subject or a name adds no header", async () => {
  const world = await worldForTest();
  await world.send(" O'Neill+a@Bücher.example ", {
    subject: "Hello\r\nBcc: x@example.com",
    from: "Shop\nBcc: y <shop@example.com>",
  });
  await world.send("bo@example.com", {
    template: "shipment-status",
    data: { trackingNumber: "1\nBcc: z", status: "sent" },
  });
  await world.dispatch();
  expect(world.fake.mailbox.find(({ to }) => to.startsWith("O"))).toMatchObject({
    to: "O'Neill+a@xn--bcher-kva.example",
    subject: "Hello Bcc: x@example.com",
    from: '"Shop Bcc: y" <shop@example.com>',
  });
  expect(world.fake.mailbox.find(({ to }) => to.startsWith("bo")).subject).toBe("Shipment 1 Bcc: z: sent");
  expect((await world.get(`/messages?to=${encodeURIComponent("o'neill+A@BÜCHER.example")}`)).body.items).toHaveLength(
    1,
  );
});

test("mail waits for sendAt, and goes to review instead of out once it has expired", async () => {
  const world = await worldForTest();
  const now = world.clock.now();
  const later = await world.send("later@example.com", { sendAt: iso(now + HOUR) });
  const brief = await world.send("brief@example.com", { expiresAt: iso(now + MINUTE) });
  expect(later.expiresAt).toBe(iso(now + 25 * HOUR));
  world.clock.advance(2 * MINUTE);
  await world.drain(2 * HOUR);
  expect(world.fake.requests.map(({ to, at }) => [to, at])).toEqual([["later@example.com", now + HOUR]]);
  expect(await world.message(brief.id)).toMatchObject({ state: "needs_review", reason: "expired", attemptCount: 0 });
  expect((await world.post(`/messages/${brief.id}/retry`)).body).toMatchObject({ status: 409, code: "expired" });
});

test("of one collapse key and recipient only the highest sequence goes out, in whatever order they arrive", async () => {
  const world = await worldForTest();
  const update = (to, sequence, text = `Step ${sequence}`) =>
    world.send(to, { collapseKey: "parcel-1", sequence, text });
  await Promise.all([3, 1, 5, 2, 4].map((sequence) => update("ann@example.com", sequence)));
  await update("bo@example.com", undefined, "First");
  await update("bo@example.com", undefined, "Second");
  await world.dispatch();
  expect(world.fake.mailbox.map(({ text }) => text).sort()).toEqual(["Second", "Step 5"]);
  expect(await update("ann@example.com", 0)).toMatchObject({ state: "closed", reason: "superseded" });
  expect(await world.states()).toEqual({ accepted: 2, closed: 6 });
});

test("a notice superseded while in flight is not tried again after the newer one", async () => {
  const world = await worldForTest();
  const stale = await world.send("ann@example.com", { collapseKey: "parcel-1", text: "Old" });
  world.fake.respond(async () => {
    world.fake.respond(null);
    await world.send("ann@example.com", { collapseKey: "parcel-1", text: "New" });
    return { kind: "unavailable" };
  });
  await world.drain();
  expect(world.fake.mailbox.map(({ text }) => text)).toEqual(["New"]);
  expect(await world.message(stale.id)).toMatchObject({ state: "closed", reason: "superseded" });
});

test("a list pages through every match once", async () => {
  const world = await worldForTest();
  const sent = await world.sendMany(7, "person", { accountId: "shop" });
  await world.send("other@example.com");
  const seen = [];
  for (let cursor = ""; cursor !== null; ) {
    const { body } = await world.get(`/messages?accountId=shop&limit=3${cursor && `&cursor=${cursor}`}`);
    seen.push(...body.items.map(({ id }) => id));
    cursor = body.nextCursor;
  }
  expect(seen).toEqual(sent.map(({ id }) => id).reverse());
  expect((await world.get("/messages?state=sent")).body).toMatchObject({ status: 422, field: "state.0" });
  expect((await world.get("/messages/not-an-id")).status).toBe(404);
});
