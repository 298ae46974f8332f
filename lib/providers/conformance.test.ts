import { describe, expect, test } from "vitest";
import { DAY, SECOND } from "@/lib/base/clock";
import { scopeOf } from "@/lib/policy/scope";
import { REAL_PROVIDER_TYPES } from "@/lib/settings/providers";
import { ANN, FULL_MAIL, httpServerForTest, providerForTest, WHOLE_MAIL } from "@/test/support/provider";
import { receiverForTest } from "@/test/support/receiver";
import { atOnce } from "./common/findings";

const HTTP_TYPES = REAL_PROVIDER_TYPES.filter((type) => type !== "smtp");
const WEBHOOK_TYPES = HTTP_TYPES.filter((type) => type !== "infrai");
const SEARCH_TYPES = WEBHOOK_TYPES.filter((type) => type !== "ses");
const FEED_TYPES = HTTP_TYPES.filter((type) => type !== "sendgrid");

const HTML = { headers: { "content-type": "text/html" }, body: "<html><h1>Something went wrong</h1></html>" };
const ERROR_IN_200 = {
  infrai: { ok: false, data: { message_id: "em_1" }, error: { code: "UNKNOWN_ERROR" } },
  ses: { message: "Internal failure" },
  sendgrid: { errors: [{ message: "Internal error" }] },
  mailgun: { message: "Internal error" },
  postmark: { ErrorCode: 101, MessageID: "00000000-0000-0000-0000-000000000000" },
  resend: { name: "application_error", id: "1" },
};

async function collect(iterable) {
  const all = [];
  for await (const item of iterable) all.push(item);
  return all;
}

describe.each(REAL_PROVIDER_TYPES)("%s", (type) => {
  test("has a method for each ability that it declares, and for no other", async () => {
    const { provider } = await providerForTest(type);
    const { events, search, suppressionList, mailsPerRead, eventLagMs } = provider.abilities;
    const { readFeed, eventsOf, readWebhook } = provider;
    expect([readFeed, eventsOf, readWebhook, provider.search, provider.suppressions].map(Boolean)).toEqual([
      ...["feed", "per_message", "webhook"].map((way) => events.includes(way)),
      search,
      suppressionList,
    ]);
    expect([mailsPerRead !== null, eventLagMs !== null]).toEqual([Boolean(readFeed || eventsOf), events.length > 0]);
  });

  test("takes batches only if it says so: each item with its own answer, and a repeat as the same request", async () => {
    const { provider, fake } = await providerForTest(type);
    const { batchSize, statedRateCounts } = provider.abilities;
    expect([Boolean(provider.batches), Boolean(provider.readRate)]).toEqual([
      batchSize > 1,
      statedRateCounts === "addresses",
    ]);
    if (!provider.batches) return;
    const { attachments, ...whole } = WHOLE_MAIL;
    expect([whole, WHOLE_MAIL].map(provider.batches.carries)).toEqual([true, false]);
    const items = [
      whole,
      { ...whole, to: "malformed@example.com", recipients: undefined },
      { ...whole, to: "zed@example.com", recipients: undefined },
    ].map((mail, index) => ({ mail, tag: `tag-${index}` }));
    const send = (some = items) => provider.batches.send({ items: some, key: "one", timeoutMs: 60_000 });
    const reply = await send();
    expect(reply.items).toMatchObject([
      { outcome: "accepted", providerMessageId: fake.requests[0].id },
      { outcome: "invalid_request", providerMessageId: null },
      { outcome: "accepted", providerMessageId: fake.requests[2].id },
    ]);
    expect([await send(), fake.mailbox.length]).toEqual([reply, 6]);
    expect(await send(items.slice(1))).toMatchObject({ keyConflict: true });

    for (const body of [
      { data: [{ id: "a" }] },
      { data: [{ id: "a" }, { id: "b" }], errors: [{ index: 7, message: "No." }] },
      "OK",
    ]) {
      fake.script(whole.to, [{ kind: "raw", status: 200, body }]);
      expect(await send(), "lists that do not add up").toEqual(expect.objectContaining({ outcome: "unknown" }));
    }
  });

  test("carries every field that it does not refuse", async () => {
    const { provider, fake, send } = await providerForTest(type);
    const { replyTo, headers, ...plain } = FULL_MAIL;
    const refused = [{ replyTo }, { headers }].map((field) => provider.refuses({ ...plain, ...field })?.field);
    expect(refused).toEqual(type === "infrai" ? ["replyTo", "headers"] : [undefined, undefined]);
    const mail = type === "infrai" ? plain : FULL_MAIL;
    expect(await send(mail)).toMatchObject({ outcome: "accepted", providerMessageId: expect.any(String) });
    const [arrived] = fake.mailbox;
    expect({ ...arrived, text: arrived.text.trimEnd(), html: arrived.html.trimEnd() }).toMatchObject(mail);
    const { key, tag } = fake.requests[0];
    expect(key).toBe(provider.abilities.deduplicationWindowMs ? "key-1" : null);
    expect(tag).toBe(type === "infrai" ? null : "tag-1");
  });

  test("carries copies, names and inline parts or refuses them by name, and passes on the tags that fit", async () => {
    const { provider, fake, send } = await providerForTest(type);
    const { replyTo: _, headers: __, ...whole } = WHOLE_MAIL;
    const nameless = whole.recipients.map((one) => ({ ...one, name: null }));
    const refusals = [{ attachments: [] }, { recipients: nameless }].map((less) =>
      provider.refuses({ ...whole, ...less }),
    );
    const cannot = (field, what) => (type === "infrai" ? { field, message: expect.stringContaining(what) } : null);
    expect(refusals).toEqual([cannot("to", "display names"), cannot("attachments", "inline parts")]);

    const mail = type === "infrai" ? { ...whole, recipients: nameless, attachments: [] } : whole;
    expect((await send(mail)).outcome).toBe("accepted");
    expect(fake.requests).toMatchObject([{ tag: type === "infrai" ? null : "tag-1" }]);
    expect(fake.mailbox.map(({ to }) => to)).toEqual(mail.recipients.map(({ address }) => address));
    const [first, blind] = [fake.mailbox[0], fake.mailbox.at(-1)];
    expect([first.recipients, blind.recipients]).toEqual([mail.recipients.slice(0, -1), mail.recipients]);
    const inline = { ...whole.attachments[1], filename: type === "mailgun" ? "logo@shop" : "logo.png" };
    expect(first.attachments?.filter(({ contentId }) => contentId)).toEqual(type === "infrai" ? undefined : [inline]);
    const [words, text] = [{ type: "receipt" }, { type: "receipt", order: "A 17" }];
    expect(first.tags).toEqual({ ses: words, resend: words, sendgrid: text, mailgun: text, postmark: text }[type]);
  });

  test.each([[["cc"]], [["cc", "cc", "bcc"]], [["bcc"]]])("mails %j with no `to` left", async (kinds) => {
    const { fake, send } = await providerForTest(type);
    const recipients = kinds.map((kind, place) => ({ kind, name: null, address: `p${place}@example.com` }));
    const onlyShown = [{ kind: "to", name: null, address: ANN }];
    expect((await send({ to: recipients[0].address, recipients, onlyShown })).outcome).toBe("accepted");
    expect(fake.mailbox.map(({ to }) => to)).toEqual(recipients.map(({ address }) => address));
    expect(JSON.stringify(fake.mailbox[0])).not.toContain("p2@");
  });

  test("passes on a caller's Message-ID, or refuses it", async () => {
    const { provider, fake, send } = await providerForTest(type);
    const mail = { ...FULL_MAIL, replyTo: undefined, headers: { "message-id": "<post-7@forum.example>" } };
    if (type === "infrai" || type === "ses") return expect(provider.refuses(mail)).toMatchObject({ field: "headers" });
    await send(mail);
    const ids = Object.entries(fake.mailbox[0].headers).filter(([name]) => /^(message-id|x-pm-keepid)$/i.test(name));
    expect(ids.map(([, value]) => value)).toEqual(["<post-7@forum.example>", ...(type === "postmark" ? ["true"] : [])]);
  });

  test.each([
    [{ kind: "throttle" }, "throttled"],
    [{ kind: "unavailable" }, "unavailable"],
    [{ kind: "error" }, "unknown"],
    [{ kind: "lose_reply", sent: true }, "unknown"],
    [{ kind: "auth" }, "auth"],
    [{ kind: "account" }, "account"],
    [{ kind: "invalid_request" }, "invalid_request"],
    [{ kind: "invalid_recipient" }, type === "smtp" ? "invalid_recipient" : "accepted"],
  ])("reads %j as %s, after one request", async (step, outcome) => {
    const { fake, send } = await providerForTest(type);
    fake.script(ANN, [step]);
    const reply = await send();
    expect(fake.requests).toHaveLength(1);
    const [{ status, reply: text }] = fake.requests;
    expect(reply).toMatchObject({ outcome, status, body: expect.stringContaining(text ?? "no reply came") });
  });

  test("tells a sender that is not verified from a fault of the whole account", async () => {
    const { fake, send } = await providerForTest(type);
    fake.script(ANN, [
      { kind: "unverified_sender" },
      { kind: "account" },
      { kind: "auth" },
      { kind: "invalid_request" },
    ]);
    const scopes = [];
    for (let turn = 0; turn < 4; turn++) scopes.push(scopeOf(await send()));
    expect(scopes).toEqual(["sender", "provider", "provider", "message"]);
  });

  test("reads a wait, in seconds or as a date, where the provider can state one", async () => {
    const { fake, send, clock } = await providerForTest(type);
    const waits = [];
    for (const retryAfter of ["7", new Date(clock.now() + 9 * SECOND).toUTCString(), "soon", undefined]) {
      fake.script(ANN, [{ kind: "throttle", retryAfter }]);
      waits.push((await send()).waitMs);
    }
    expect(waits).toEqual(fake.statesWaits ? [7000, 9000, null, null] : [null, null, null, null]);
  });

  test("a repeat is another mail unless it deduplicates", async () => {
    const { provider, fake, send } = await providerForTest(type);
    for (let turn = 0; turn < 2; turn++) await send({}, { key: "same", tag: "same" });
    expect(fake.mailbox).toHaveLength(provider.abilities.deduplicationWindowMs ? 1 : 2);
  });

  test("a reply that never comes ends at the timeout, in doubt", async () => {
    const { fake, send } = await providerForTest(type);
    // The first send loads the client and connects, which must not count against the short timeout.
    await send();
    fake.script(ANN, [{ kind: "hang", sent: true }]);
    expect(await send({}, { timeoutMs: 500 })).toMatchObject({ outcome: "unknown", status: null });
  });

  test("a refused connection leaves no doubt", async () => {
    const { fake, send } = await providerForTest(type);
    await fake.close();
    expect(await send()).toMatchObject({ outcome: "unavailable", status: null });
  });

  test("its diagnosis sends no mail, and tells a working provider from one that is away", async () => {
    const { provider, fake } = await providerForTest(type);
    const problems = async () => (await provider.diagnose(FULL_MAIL.from)).filter(({ level }) => level === "problem");
    expect(await problems()).toEqual([]);
    expect(fake.requests).toEqual([]);
    const away = await providerForTest(type);
    await away.fake.close();
    expect(await away.provider.diagnose(FULL_MAIL.from)).toContainEqual(
      expect.objectContaining({ check: "credentials", level: "problem", fix: expect.any(String) }),
    );
  });
});

describe.each(HTTP_TYPES)("%s over HTTP", (type) => {
  test("a refused key's diagnosis says that .env cuts a value at #", async () => {
    const { provider, fake } = await providerForTest(type);
    fake.respondToReads(() => ({ status: 401, body: {} }));
    expect(await provider.diagnose(FULL_MAIL.from)).toContainEqual(
      expect.objectContaining({ check: "credentials", fix: expect.stringContaining("holds # in single quotes") }),
    );
  });

  test.each([
    ["a 200 that holds an error", { status: 200, body: JSON.stringify(ERROR_IN_200[type]) }, "unknown"],
    ["an HTML page under 200", { status: 200, ...HTML }, "unknown"],
    ["an HTML page under 502", { status: 502, ...HTML }, "unknown"],
    [
      "an HTML page under 503",
      { status: 503, ...HTML },
      ["infrai", "resend"].includes(type) ? "unknown" : "unavailable",
    ],
    ["a gateway's 503 after a reset", { status: 503, body: "reset reason: connection termination" }, "unknown"],
    ["an HTML page under 429", { status: 429, ...HTML }, "throttled"],
    ["an empty 504", { status: 504, body: "" }, "unknown"],
  ])("reads %s", async (_, reply, outcome) => {
    const { fake, send } = await providerForTest(type);
    fake.script(ANN, [{ kind: "raw", ...reply }]);
    expect(await send()).toMatchObject({ outcome, status: reply.status, body: reply.body, providerMessageId: null });
    expect(fake.requests).toHaveLength(1);
  });

  test("follows no redirect", async () => {
    const [{ fake, send, provider }, elsewhere] = [await providerForTest(type), await receiverForTest()];
    const redirect = { status: 307, body: "", headers: { location: elsewhere.url } };
    fake.script(ANN, [{ kind: "raw", ...redirect }]);
    fake.respondToReads(() => redirect);
    expect(await send()).toMatchObject({ outcome: "account", status: 307 });
    await expect(provider.suppressions.check(ANN, atOnce)).rejects.toMatchObject({ status: 307 });
    expect(elsewhere.requests).toEqual([]);
  });

  test.each([
    ["slow", " "],
    ["endless", " ".repeat(50_000)],
  ])("gives up on a reply that is %s, and keeps one connection until then", async (_, chunk) => {
    const ports = [];
    const baseUrl = await httpServerForTest((request, response) => {
      if (ports.push(request.socket.remotePort) === 1) return response.end();
      const drip = setInterval(() => response.write(chunk), 5);
      response.on("close", () => clearInterval(drip));
    });
    const { send } = await providerForTest(type, { baseUrl });
    await send();
    // The connection is free again only once this turn of the event loop is over.
    await new Promise(setImmediate);
    const reply = await send({}, { timeoutMs: 300 });
    expect(reply.outcome).toBe("unknown");
    expect(reply.body.length).toBeLessThanOrEqual(64 * 1024);
    expect(ports).toEqual([ports[0], ports[0]]);
  });

  test("a wrong key is `auth`, and a problem in its diagnosis", async () => {
    const { provider, send } = await providerForTest(type, { [type === "ses" ? "accessKeyId" : "apiKey"]: "wrong" });
    expect((await send()).outcome).toBe("auth");
    expect((await provider.diagnose(FULL_MAIL.from))[0]).toMatchObject({ check: "credentials", level: "problem" });
  });

  test.each([
    ["delivered", { type: "delivered" }],
    ["complained", { type: "complained" }],
    // Polling these two shows that a mail bounced, and not why.
    ["bounced", { type: "failed", failure: ["infrai", "resend"].includes(type) ? null : "invalid_recipient" }],
    ["soft_bounced", { type: "failed", failure: ["infrai", "resend"].includes(type) ? null : "refused" }],
  ])("polling finds that a mail %s", async (then, expected) => {
    const { fake, send, poll } = await providerForTest(type);
    fake.script(ANN, [{ kind: "accept", then }]);
    const { providerMessageId } = await send();
    const events = (await poll(fake.requests[0])).flat();
    expect(events).toContainEqual(expect.objectContaining({ ...expected, providerMessageId, recipient: ANN }));
  });

  test("mail to an address on its own list is never read as a new hard bounce", async () => {
    const { fake, send, poll } = await providerForTest(type);
    fake.suppressions.add(ANN, "manual");
    const { outcome } = await send();
    const events = outcome === "accepted" ? (await poll(fake.requests[0])).flat() : [];
    const failure = events.find((event) => event.type === "failed")?.failure;
    expect(outcome === "accepted" ? failure : outcome).toBe(type === "infrai" ? null : "provider_suppressed");
  });

  test("an empty page holds no events, and an unknown type is kept as `other`", async () => {
    const { fake, send, poll } = await providerForTest(type);
    fake.script(ANN, [{ kind: "accept", then: "nothing" }]);
    await send();
    const news = async () => (await poll(fake.requests[0])).flat().filter((event) => event.type !== "accepted");
    expect(await news()).toEqual([]);
    fake.publish(ANN, { kind: "novel" });
    expect(new Set((await news()).map((event) => `${event.type} ${event.label.toLowerCase()}`))).toEqual(
      new Set(["other pondered"]),
    );
  });

  test.each([
    [{ status: 200, ...HTML }, { throttled: false }],
    [{ status: 502, ...HTML }, { throttled: false }],
    [
      { status: 429, body: {}, headers: { "retry-after": "40" } },
      { throttled: true, waitMs: 40_000 },
    ],
  ])("polling that meets %j fails, and is not an empty page", async (answer, error) => {
    const { fake, send, poll } = await providerForTest(type);
    await send();
    fake.respondToReads(() => answer);
    await expect(poll(fake.requests[0])).rejects.toMatchObject({ name: "ReadError", ...error });
    expect(fake.reads).toHaveLength(1);
  });

  test("reads its suppression list over many pages, checks one address, and lifts it alone", async () => {
    const { provider, fake } = await providerForTest(type);
    const { check, list, lift } = provider.suppressions;
    const addresses = [FULL_MAIL.to, ...Array.from({ length: 1100 }, (_, index) => `gone${index}@example.com`)];
    expect(await collect(list(atOnce))).toEqual([]);
    for (const address of addresses) fake.suppressions.add(address);
    fake.suppressions.add("cross@example.com", "complaint");
    expect((await collect(list(atOnce))).map(({ address, reason }) => [address, reason])).toEqual([
      ...addresses.map((address) => [address, "invalid_recipient"]),
      ["cross@example.com", "complaint"],
    ]);
    expect([await check(FULL_MAIL.to, atOnce), await check("ne1@example.com", atOnce)]).toEqual([
      "invalid_recipient",
      null,
    ]);
    for (let turn = 0; turn < 2; turn++) expect(await lift(FULL_MAIL.to, atOnce)).toEqual({ lifted: true });
    expect(await check(FULL_MAIL.to, atOnce)).toBeNull();
    expect(fake.suppressions.list()).toHaveLength(1101);
    const refusal = { lifted: false, why: expect.stringContaining("complaint") };
    expect(await lift("cross@example.com", atOnce)).toEqual(type === "postmark" ? refusal : { lifted: true });
  });
});

// A request that 0.1.0 began may be repeated by this version, under the same key.
test.each([
  [
    "infrai",
    '{"attachments":[{"content":"YQ==","filename":"a.txt","mime":"text/plain"}],"from":"no-reply@example.com","html":"<div style=\\"white-space:pre-wrap\\">On its way.</div>","subject":"Shipped","text":"On its way.","to":"ann@example.com"}\n',
  ],
  [
    "resend",
    '{"from":"no-reply@example.com","to":["ann@example.com"],"subject":"Shipped","text":"On its way.","attachments":[{"filename":"a.txt","content":"YQ==","content_type":"text/plain"}],"tags":[{"name":"sendledger_id","value":"tag-1"}]}',
  ],
])("%s is sent a plain mail in the bytes that 0.1.0 sent", async (type, bytes) => {
  const { fake, send } = await providerForTest(type);
  await send({ attachments: [{ filename: "a.txt", content: "YQ==", contentType: "text/plain" }] });
  expect(fake.requests[0].bytes).toBe(bytes);
});

test.each(FEED_TYPES)("%s gives many pages of events with one timestamp, and loses none", async (type) => {
  const { fake, send, readFeed } = await providerForTest(type);
  fake.respond(() => ({ kind: "invalid_recipient" }));
  const count = { infrai: 210, ses: 25, mailgun: 110, postmark: 510, resend: 210 }[type];
  for (let index = 0; index < count; index++) await send({ to: `gone${index}@example.com` });
  const { pages, events } = await readFeed();
  expect(pages).toBeGreaterThan(1);
  expect(new Set(events.filter((event) => event.type === "failed").map(({ key }) => key)).size).toBe(count);
});

test.each(SEARCH_TYPES)("%s finds a send whose reply was lost, and no other mail to that address", async (type) => {
  const { provider, fake, send, clock } = await providerForTest(type);
  const { to } = FULL_MAIL;
  fake.script(to, [{ kind: "accept" }, { kind: "lose_reply", sent: true }, { kind: "lose_reply", sent: false }]);
  for (let turn = 0; turn < 3; turn++) await send({ to });
  const search = (tag) => provider.search({ tag, to, since: clock.now() }, atOnce);
  expect(new Set((await search("tag-2")).map((event) => `${event.tag} ${event.providerMessageId}`))).toEqual(
    new Set([`tag-2 ${fake.requests[1].id}`]),
  );
  expect(await search("tag-3")).toEqual([]);
});

describe.each(WEBHOOK_TYPES)("%s webhooks", (type) => {
  test.each([
    ["delivered", { type: "delivered" }],
    ["deferred", { type: "deferred" }],
    ["bounced", { type: "failed", failure: "invalid_recipient" }],
    ["soft_bounced", { type: "failed", failure: "refused" }],
    ["complained", { type: "complained" }],
    ["novel", { type: "other" }],
  ])("tell of a mail that is %s, under one key when repeated a day later", async (kind, expected) => {
    const { provider, fake, send, clock } = await providerForTest(type);
    const { providerMessageId } = await send();
    const request = fake.webhook(fake.publish(ANN, { kind }));
    const first = await provider.readWebhook(request);
    expect(first.events).toMatchObject([{ ...expected, providerMessageId, tag: "tag-1" }]);
    clock.advance(DAY);
    expect(await provider.readWebhook(request)).toEqual(first);
  });
});
