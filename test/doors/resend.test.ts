import { Resend } from "resend";
import { expect, onTestFinished, test, vi } from "vitest";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { enforceRetention } from "@/lib/ledger/removal/retention";
import { listenForTest } from "@/test/support/listen";
import { keyWith } from "@/test/support/people";
import { API_KEY, worldForTest } from "@/test/support/world";
import { ANN, BOB, CYD, relayedWorld, SHOP, shopKey } from "./support";

const EMAIL = { from: "Shop <shop@example.com>", to: ANN, subject: "On its way", text: "It has left." };
const streamTag = (value) => [{ name: "stream", value }];

/** Resend's own SDK, set up by its two variables. */
async function sdkFor(world, key = API_KEY) {
  const url = `${await listenForTest(world.fetch)}/api/resend`;
  vi.stubEnv("RESEND_BASE_URL", url).stubEnv("RESEND_API_KEY", key);
  const resend = new Resend();
  vi.unstubAllEnvs();
  expect(resend.baseUrl).toBe(url);
  const logged = vi.spyOn(console, "error").mockReturnValue();
  onTestFinished(() => logged.mockRestore());
  return resend;
}

test("a whole mail reaches the far end, and is read back masked", async () => {
  const world = await relayedWorld();
  const { emails } = await sdkFor(world);
  const tags = [{ name: "kind", value: "receipt" }];
  const { data, error } = await emails.send({
    ...EMAIL,
    to: [`Zoë <${ANN}>`],
    cc: BOB,
    bcc: [CYD],
    replyTo: ["help@example.com"],
    subject: "Reçu",
    html: '<img src="cid:logo">',
    headers: { "X-Entity-Ref-ID": "7" },
    tags,
    attachments: [
      { filename: "logo.png", content: Buffer.from([0, 255]), contentId: "logo" },
      { filename: "a.txt", content: btoa("text"), contentType: "text/csv" },
      { filename: "python.bin", content: [1, 2] },
    ],
  });
  expect(error).toBeNull();
  expect(await world.message(data.id)).toMatchObject({ stream: "shipment", tags: { kind: "receipt" } });
  const [mail] = await world.arrivals();
  expect(mail).toMatchObject({
    mailed: [ANN, BOB, CYD],
    to: [{ name: "Zoë" }],
    subject: "Reçu",
    replyTo: [{ address: "help@example.com" }],
  });
  expect(mail.raw).toMatch(/^X-Entity-Ref-ID: 7/im);
  expect(
    mail.attachments.map(({ mimeType, contentId, content }) => [mimeType, contentId, [...new Uint8Array(content)]]),
  ).toEqual([
    ["image/png", "<logo>", [0, 255]],
    ["text/csv", undefined, [...Buffer.from("text")]],
    ["application/octet-stream", undefined, [1, 2]],
  ]);
  expect((await emails.get(data.id)).data).toEqual({
    object: "email",
    id: data.id,
    created_at: iso(world.clock.now()),
    last_event: "sent",
    scheduled_at: null,
    from: EMAIL.from,
    subject: null,
    to: ["a***@example.com"],
    cc: ["b***@example.com"],
    bcc: ["c***@example.com"],
    reply_to: ["h***@example.com"],
    html: null,
    text: null,
    tags,
  });
  expect((await emails.cancel(data.id)).error).toMatchObject({ statusCode: 409, name: "validation_error" });

  const scheduledAt = iso(world.clock.now() + HOUR);
  const { id } = (await emails.send({ ...EMAIL, cc: BOB, scheduledAt })).data;
  expect((await emails.get(id)).data).toMatchObject({ last_event: "scheduled", scheduled_at: scheduledAt });
  expect((await emails.cancel(id)).data).toEqual({ object: "email", id });
  expect((await emails.get(id)).data).toMatchObject({ last_event: "canceled", scheduled_at: scheduledAt });
  world.clock.advance(HOUR);
  expect(await world.arrivals()).toEqual([]);
});

test("last_event follows the ledger, a template is one of ours, and secret mail shows no subject", async () => {
  const world = await worldForTest();
  const { emails } = await sdkFor(world);
  await world.post("/suppressions", { address: BOB, reason: "manual" });
  const template = { id: "shipment-status", variables: { trackingNumber: "SL-1", status: "in_transit" } };
  const ids = [];
  for (const to of [ANN, BOB, "invalid@example.com"]) ids.push((await emails.send({ to, template })).data.id);
  const lastEvents = () => Promise.all(ids.map(async (id) => (await emails.get(id)).data.last_event));
  expect(await lastEvents()).toEqual(["queued", "suppressed", "queued"]);
  await world.drain();
  world.clock.advance(MINUTE);
  await world.reconcile();
  expect(await lastEvents()).toEqual(["delivered", "suppressed", "bounced"]);

  const { id } = (await emails.send({ ...EMAIL, subject: "123456", tags: streamTag("sign-in") })).data;
  expect((await emails.get(id)).data).toMatchObject({ subject: null, last_event: "queued" });
});

test("what cannot be honoured is an error in Resend's shape, and nothing is stored", async () => {
  const world = await relayedWorld();
  const { emails, domains } = await sdkFor(world);
  for (const [fields, name, message] of [
    [{ topicId: "news" }, "validation_error", /^topic_id cannot be honoured/],
    [{ attachments: [{ filename: "a.pdf", path: "a.pdf" }] }, "invalid_attachment", /path cannot be honoured/],
    [{ attachments: [{ filename: "a.txt", content: "not base64!" }] }, "invalid_attachment", /base64/],
    [{ scheduledAt: "in 1 hour" }, "validation_error", /^scheduled_at must be an RFC 3339 time/],
    [{ attachments: [{ filename: "a.txt", content: [1, 256] }] }, "invalid_attachment", /list of bytes/],
    [{ headers: { Bcc: BOB } }, "validation_error", /^headers.Bcc is a header/],
    [{ headers: { "X-Mailgun-Deliver-By": "noon" } }, "validation_error", /X-Mailgun-Deliver-By tells a provider/],
    [{ replyTo: "ann" }, "validation_error", /^reply_to must be/],
    [{ to: "ann" }, "validation_error", /^to must be/],
    [{ from: undefined }, "missing_required_field", /`from`/],
    [{ tags: streamTag("shipmnt") }, "validation_error", /shipment/],
    [{ tags: [...streamTag("a"), ...streamTag("b")] }, "validation_error", /each tag once/],
  ]) {
    const { error } = await emails.send({ ...EMAIL, ...fields });
    expect(error).toEqual({ statusCode: 422, name, message: expect.stringMatching(message) });
  }
  const post = async (body, headers?) => (await world.post("/api/resend/emails", body, headers)).body;
  expect((await post({ ...EMAIL, track: true })).message).toMatch(/no key "track"/);
  expect(await post("{")).toMatchObject({ statusCode: 400, name: "validation_error" });
  expect(await post(EMAIL, { authorization: "" })).toMatchObject({ statusCode: 401, name: "missing_api_key" });
  expect(await post(EMAIL, { authorization: "Bearer re_1" })).toMatchObject({
    statusCode: 401,
    name: "invalid_api_key",
  });
  const reader = await keyWith(world, "read");
  expect((await reader.call("POST", "/api/resend/emails", EMAIL)).body).toMatchObject({
    statusCode: 403,
    name: "restricted_api_key",
  });
  for (const { error } of [await emails.get("none"), await emails.list(), await domains.list()])
    expect(error).toMatchObject({ statusCode: 404, name: "not_found" });
  expect(await world.states()).toEqual({});
});

test("a key is optional, has up to 256 characters, and is forgotten after 24 hours", async () => {
  const world = await relayedWorld({ settings: { retention: { content: "1h" } } });
  const { emails } = await sdkFor(world);
  const idempotencyKey = "sl: welcome/".padEnd(256, "x");
  const send = (fields = {}) => emails.send({ ...EMAIL, ...fields }, { idempotencyKey });
  const [first, ...repeats] = (await Promise.all([send(), send(), send()])).map(({ data }) => data.id);
  expect(repeats).toEqual([first, first]);
  expect((await send({ text: "Other" })).error).toMatchObject({ statusCode: 409, name: "invalid_idempotent_request" });
  const tooLong = await emails.send(EMAIL, { idempotencyKey: `${idempotencyKey}x` });
  expect(tooLong.error).toMatchObject({ statusCode: 400, name: "invalid_idempotency_key" });
  expect(await world.arrivals()).toHaveLength(1);

  world.clock.advance(DAY - 1);
  await enforceRetention(world.ctx, world.limits());
  expect((await send()).data.id).toBe(first);
  world.clock.advance(1);
  const next = (await send({ text: "Other" })).data.id;
  expect((await send({ text: "Other" })).data.id).toBe(next);
  await Promise.all([emails.send(EMAIL), emails.send(EMAIL)]);
  expect(await world.arrivals()).toHaveLength(3);
});

test("a key whose every email was cancelled is free for the correction, and a repeat still gets its own answer", async () => {
  const world = await relayedWorld();
  const { emails, batch } = await sdkFor(world);
  const send = (text) => emails.send({ ...EMAIL, text }, { idempotencyKey: "one" });
  const wrong = (await send("Wrong")).data;
  await emails.cancel(wrong.id);
  const right = (await send("Right")).data;
  expect(right.id).not.toBe(wrong.id);
  expect([(await send("Wrong")).data, (await send("Right")).data]).toEqual([wrong, right]);
  expect((await send("Third")).error.statusCode).toBe(409);
  expect((await world.post(`/messages/${wrong.id}/reopen`, {})).body.detail).toMatch(/another message under its key/);

  const sendTwo = (text) => batch.send(Array(2).fill({ ...EMAIL, text }), { idempotencyKey: "two" });
  const [first, second] = (await sendTwo("Wrong")).data.data;
  await emails.cancel(first.id);
  expect((await sendTwo("Right")).error.statusCode).toBe(409);
  await emails.cancel(second.id);
  expect((await sendTwo("Right")).error).toBeNull();
  expect((await world.arrivals()).map(({ text }) => text.trim())).toEqual(["Right", "Right", "Right"]);
});

test("a 403 names the scope that the key lacks", async () => {
  const world = await worldForTest();
  const { key } = await keyWith(world, "read");
  const { emails } = await sdkFor(world, key);
  expect((await emails.send(EMAIL)).error).toMatchObject({
    name: "restricted_api_key",
    message: "This key's scopes cannot do this. It needs the send scope.",
  });
  const { id } = await world.send(ANN);
  expect((await emails.cancel(id)).error.message).toMatch(/It needs the send or resolve scope.$/);
});

test("a batch has one key, and is all or nothing unless it is permissive", async () => {
  const world = await relayedWorld();
  const { batch } = await sdkFor(world);
  const [good, other] = [EMAIL, { ...EMAIL, to: BOB }];
  const mixed = [good, { ...EMAIL, to: "ann" }, other, { ...EMAIL, topicId: "news" }];
  const options = { idempotencyKey: "batch" };
  expect((await batch.send(mixed.slice(0, 3), options)).error).toMatchObject({
    statusCode: 422,
    message: expect.stringMatching(/^emails\[1\]: to /),
  });
  expect((await batch.send(Array(101).fill(good))).error.statusCode).toBe(422);
  expect(await world.states()).toEqual({});

  const { data } = await batch.send([good, other], options);
  expect((await batch.send([good, other], options)).data).toEqual(data);
  expect((await batch.send([good, other, good], options)).error.name).toBe("invalid_idempotent_request");
  const lenient = (await batch.send(mixed, { batchValidation: "permissive" })).data;
  expect(lenient.errors.map(({ index }) => index)).toEqual([1, 3]);
  for (const answer of [data, lenient]) {
    const messages = await Promise.all(answer.data.map(({ id }) => world.message(id)));
    expect(messages.map(({ toMasked }) => toMasked[0])).toEqual(["a", "b"]);
  }
  expect(await world.arrivals()).toHaveLength(4);
});

test("a key that is bound to an app keeps to its own, and a cap holds", async () => {
  const world = await relayedWorld({ settings: SHOP });
  const [shop, unbound] = [await sdkFor(world, await shopKey(world)), await sdkFor(world)];
  const own = { ...EMAIL, from: "orders@shop.example", tags: streamTag("codes") };
  const [{ data }, theirs] = await Promise.all(
    [shop, unbound].map(({ emails }) => emails.send(own, { idempotencyKey: "one" })),
  );
  expect(await world.message(data.id)).toMatchObject({ app: "shop", stream: "codes" });
  expect((await shop.emails.get(data.id)).data.from).toBe(own.from);
  for (const { error } of [await shop.emails.get(theirs.data.id), await shop.emails.cancel(theirs.data.id)])
    expect(error).toMatchObject({ statusCode: 404, name: "not_found" });
  for (const email of [EMAIL, { ...own, tags: streamTag("news") }])
    expect((await shop.emails.send(email)).error).toMatchObject({ statusCode: 403, name: "validation_error" });

  expect((await shop.batch.send([own, own])).error).toMatchObject({ statusCode: 429, name: "rate_limit_exceeded" });
  expect((await shop.emails.send(own)).error).toBeNull();
  expect(await shop.emails.send(own)).toMatchObject({ error: { statusCode: 429 }, headers: { "retry-after": "3600" } });
  expect(await world.states()).toEqual({ pending_delivery: 3 });
});
