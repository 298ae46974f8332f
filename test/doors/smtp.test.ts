import { expect, onTestFinished, test, vi } from "vitest";
import { listenForSmtp } from "@/cli/smtp/server";
import { HOUR } from "@/lib/base/clock";
import { readEnvironment } from "@/lib/settings/environment";
import { resolveSettings } from "@/lib/settings/settings";
import { keyWith } from "@/test/support/people";
import { databaseBehindRelay } from "@/test/support/relay";
import { API_KEY, worldForTest } from "@/test/support/world";
import {
  ANN,
  addressesIn,
  BOB,
  CYD,
  DIA,
  dial,
  idIn,
  mailWith,
  SHOP,
  shopKey,
  signedIn,
  smtpWorld,
  withSmtp,
} from "./support";

const headerOf = ({ headers }, name) => headers.find(({ key }) => key === name)?.value;

test("it is off unless the settings or the variable turn it on", () => {
  const smtpOf = (written, variables = {}) => resolveSettings(written, readEnvironment(variables), "/etc/a.yaml").smtp;
  expect(smtpOf({})).toBeUndefined();
  expect(smtpOf({ smtp: null })).toMatchObject({ port: 2587, host: "127.0.0.1", allowPlain: true });
  expect(smtpOf({}, { SENDLEDGER_SMTP_PORT: "25", SENDLEDGER_HOST: "::" })).toMatchObject({
    port: 25,
    host: "::",
    allowPlain: false,
  });
  expect(smtpOf({ smtp: { tls: { cert: "a.pem", key: "b.pem" } } }).tls).toEqual({
    cert: "/etc/a.pem",
    key: "/etc/b.pem",
  });
  expect(() => smtpOf({ smtp: { prot: 25 } })).toThrow(/no key "prot".*port/);
  expect(() => smtpOf({ smtp: { tlsPort: 2465 } })).toThrow(/smtp\.tlsPort needs a certificate/);
});

test("the envelope decides who is mailed, and the headers how they are shown", async () => {
  const world = await smtpWorld();
  const client = await signedIn(world.port);
  const send = async (headers, to) => {
    const id = idIn(await client.send(`From: shop@example.com\n${headers}\nSubject: Hi\n\nHello`, to));
    const mails = (await world.arrivals()).toSorted((a, b) => a.mailed[0].localeCompare(b.mailed[0]));
    return { id, mails, seen: mails.map(({ mailed, to, cc }) => [mailed, addressesIn(to), addressesIn(cc)]) };
  };

  const mixed = await send(`To: Team: ${ANN}, ${BOB};\nCc: CYD@example.com\nBcc: ${DIA}`, [DIA, CYD, ANN]);
  expect(mixed.seen).toEqual([[[ANN, "CYD@example.com", DIA], [ANN, BOB], ["CYD@example.com"]]]);
  expect(mixed.mails[0].raw).not.toContain(DIA);
  expect((await world.message(mixed.id)).copies.map(({ kind }) => kind)).toEqual(["cc", "bcc"]);

  expect((await send(`To: ${ANN}\nCc: ${BOB}`, [BOB])).seen).toEqual([[[BOB], [ANN], [BOB]]]);
  expect((await send(`To: ${ANN}`, [BOB, CYD])).seen).toEqual([
    [[BOB], [ANN], []],
    [[CYD], [ANN], []],
  ]);
  const blind = await send("To: undisclosed-recipients:;\nMessage-ID: <blind@example.com>", [BOB, CYD]);
  expect(blind.seen).toEqual([
    [[BOB], [BOB], []],
    [[CYD], [CYD], []],
  ]);
  expect(await world.message(blind.id)).toMatchObject({ toMasked: "b***@example.com", copies: [], state: "accepted" });
  expect(await world.states()).toEqual({ accepted: 8 });

  await client.send(mailWith(`Cc: ${BOB}`), [ANN]);
});

test("our headers are read and taken out, threading is kept, and a mail needs no subject or body", async () => {
  const world = await smtpWorld();
  const client = await signedIn(world.port);
  const references = Array.from({ length: 60 }, (_, index) => `<post-${index}@forum.example>`);
  const headers = [
    "Idempotency-Key: order-7\nX-Sendledger-Account: account-1\nx-sendledger-reference: =?utf-8?q?M=C3=BCller-7?=",
    `In-Reply-To: ${references[59]}\nReferences: ${references.join("\n ")}\nList-Id: <forum.example>\nX-Mailer: Forum`,
    "Received: from a\nReceived: from b\nReturn-Path: <x@example.com>\nSender: shop@example.com",
  ];
  const id = idIn(await client.send(mailWith(headers.join("\n"))));
  expect(await world.message(id)).toMatchObject({
    idempotencyKey: "order-7",
    accountId: "account-1",
    reference: "Müller-7",
  });
  const [mail] = await world.arrivals();
  expect(mail).toMatchObject({ inReplyTo: references[59], references: references.join(" ") });
  expect([headerOf(mail, "list-id"), headerOf(mail, "x-mailer")]).toEqual(["<forum.example>", "Forum"]);
  expect(mail.raw).not.toMatch(/order-7|account-1|sendledger-reference|^Received/im);

  const bare = idIn(await client.send(`To: ${ANN}\n`, [ANN], ""));
  const [empty] = await world.arrivals();
  expect([empty.from.address, empty.subject, empty.text.trim()]).toEqual(["no-reply@example.com", undefined, ""]);
  const again = await world.post(`/messages/${bare}/retry`, { rerender: true, acceptDuplicateRisk: true });
  expect(again.status).toBe(200);
});

test("a provider that takes no headers loses those that every client adds, and refuses one that the sender chose", async () => {
  const world = await withSmtp(await worldForTest({ settings: { smtp: {} } }));
  const client = await signedIn(world.port);
  const usual = "Date: Tue, 1 Dec 2026 10:00:00 +0000\nMessage-ID: <1@example.com>\nX-Mailer: App\nMIME-Version: 1.0";
  expect(await client.send(mailWith(usual))).toMatch(/^250 /);
  expect(await client.send(mailWith("In-Reply-To: <0@example.com>"))).toMatch(
    /^554 5\.6\.0 .*"main" cannot carry headers, such as In-Reply-To/,
  );
  await world.dispatch();
  expect(await world.states()).toEqual({ accepted: 1 });
});

test("a client whose 250 is lost, and that sends again, causes one mail", async () => {
  const world = await smtpWorld();
  const mail = mailWith("Message-ID: <1@example.com>");
  const first = await signedIn(world.port);
  await first.begin([ANN, BOB]);
  first.socket.pause().write(`${mail.replaceAll("\n", "\r\n")}\r\n.\r\n`);
  await expect.poll(world.states, { timeout: 30_000 }).toEqual({ pending_delivery: 2 });
  first.socket.destroy();

  const client = await signedIn(world.port);
  const id = idIn(await client.send(mail, [BOB, ANN]));
  expect((await world.get("/messages")).body.items).toMatchObject([{ id }]);
  expect(await world.arrivals()).toHaveLength(1);

  const arrivalsOf = async (...sends) => {
    for (const [text, to] of sends) expect(await client.send(text, to)).toMatch(/^250 /);
    return (await world.arrivals()).length;
  };
  expect(await arrivalsOf([mail, [ANN]], [`${mail}!`, [ANN, BOB]]), "another envelope, other bytes").toBe(2);
  expect(await arrivalsOf([mailWith()], [mailWith()]), "no Message-ID").toBe(2);
  expect(await arrivalsOf([mail, [CYD, DIA]], [mail, [DIA, CYD]]), "only blind copies").toBe(2);
  const keyed = (attempt, body?) => mailWith(`Idempotency-Key: one\nMessage-ID: <${attempt}@example.com>`, body);
  expect(await arrivalsOf([keyed(1)], [keyed(2)]), "a key of its own").toBe(1);
  expect(await client.send(keyed(3, "Other"))).toMatch(/^554 .*differs in: the text part/);
});

test("it is never an open relay, and a connection gets three tries to sign in", async () => {
  const world = await smtpWorld();
  const [reader, sender] = [await keyWith(world, "read"), await keyWith(world, "send")];
  const client = await dial(world.port);
  await client.say("EHLO client.test");
  expect(client.heard.join()).not.toContain("STARTTLS");
  for (const command of ["MAIL FROM:<shop@example.com>", `RCPT TO:<${ANN}>`, "DATA"])
    expect(await client.say(command)).toMatch(/^530 5\.7\.0 Sign in first/);
  expect(await client.signIn("shipment", reader.key)).toMatch(/^535 5\.7\.8 This key lacks the scope send/);
  expect(await client.signIn("shipmnt", sender.key)).toMatch(/^535 .*shipment/);
  expect(await client.signIn("shipment", "slk_wrong")).toMatch(/^421 4\.7\.0 Too many failed/);
  expect(await client.hear()).toBe("closed");

  const keptAlive = await signedIn(world.port, "shipment", sender.key);
  expect(await keptAlive.send(mailWith())).toMatch(/^250 /);
  await world.call("DELETE", `/api-keys/${sender.id}`);
  expect(await keptAlive.send(mailWith())).toMatch(/^530 /);
  expect(await world.states()).toEqual({ pending_delivery: 1 });
  expect(JSON.stringify(world.logs)).not.toMatch(/slk_|ann@/);
});

test("off loopback a password needs TLS, and a bad certificate or a taken port stops the start", async () => {
  // The rule follows the settings' host. The test itself stays on loopback.
  const world = await worldForTest({ settings: { smtp: { host: "0.0.0.0" } } });
  const settings = { ...world.ctx.settings.smtp, host: "127.0.0.1" };
  const { port } = await withSmtp(world, settings);
  const client = await dial(port);
  expect(await client.signIn()).toMatch(/^538 .*smtp\.tls/);
  expect(client.heard.join(), "what EHLO offers").not.toMatch(/AUTH|SMTPUTF8/);
  expect(await client.say("MAIL FROM:<shop@example.com>")).toMatch(/^530 .*over TLS/);
  await expect(listenForSmtp(world.runtime, { ...settings, port })).rejects.toThrow(/EADDRINUSE/);
  const tls = { cert: import.meta.filename, key: import.meta.filename };
  await expect(listenForSmtp(world.runtime, { ...settings, tls })).rejects.toThrow(/smtp\.tls must name/);
});

test("size, connections and idle time have limits", async () => {
  const world = await smtpWorld({ settings: { smtp: { maxConnections: 2 } } });
  const [client] = [await signedIn(world.port), await dial(world.port)];
  expect((await dial(world.port)).greeting).toMatch(/^421 .*Too many/);

  expect(await client.say("MAIL FROM:<shop@example.com> SIZE=10485761")).toMatch(/^552 /);
  expect(await client.send(mailWith("", `${"x".repeat(998)}\n`.repeat(10_500)))).toMatch(/^552 5\.3\.4 .*10 MB/);
  expect(await world.states()).toEqual({});

  const idle = await dial((await withSmtp(world, { idleTimeout: 300 })).port);
  expect([idle.greeting, await idle.hear()]).toContainEqual(expect.stringMatching(/^421 Timeout/));
});

test("a connection that does not sign in within 30 seconds is closed, however much it talks", async () => {
  const { port } = await smtpWorld();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const [stranger, known] = [await dial(port), await signedIn(port)];
  expect(await stranger.say("NOOP")).toMatch(/^250 /);
  vi.advanceTimersByTime(30_000);
  expect(await stranger.hear()).toMatch(/^421 4\.7\.0 No sign-in/);
  expect(await known.say("NOOP")).toMatch(/^250 /);
});

test("while the database is away the answer is 451, and the same connection works when it returns", async () => {
  const relay = await databaseBehindRelay();
  const world = await smtpWorld({ env: { DATABASE_URL: relay.url } });
  const { key } = await keyWith(world, "send");
  const client = await signedIn(world.port);
  await relay.cut();
  const mail = mailWith("Message-ID: <1@example.com>");
  expect(await client.send(mail)).toMatch(/^451 4\.3\.0 /);
  expect(await (await dial(world.port)).signIn("shipment", key)).toMatch(/^451 /);
  await relay.mend();
  await expect.poll(() => client.send(mail), { timeout: 30_000 }).toMatch(/^250 /);
  expect(await world.states()).toEqual({ pending_delivery: 1 });
});

test("a key that is bound to an app keeps to its senders and streams, and a cap holds for all of a mail or none", async () => {
  const world = await smtpWorld({ settings: SHOP });
  const key = await shopKey(world);
  const client = await signedIn(world.port, "codes", key);
  const code = (to, id = "") =>
    client.send(`Subject: Your code${id && `\nMessage-ID: <${id}@shop.example>`}\n\n123456`, to, "");
  const id = idIn(await code([BOB], "first"));
  expect(await world.message(id)).toMatchObject({ app: "shop", stream: "codes" });
  expect((await world.arrivals())[0].from).toEqual({ name: "Shop", address: "no-reply@shop.example" });
  expect(await client.send(mailWith())).toMatch(/^550 5\.7\.1 The header From is not among/);
  expect(await (await dial(world.port)).signIn("news", key)).toMatch(/^535 .*may send only on/);

  const unbound = await signedIn(world.port, "codes", API_KEY);
  const other = idIn(await unbound.send("Subject: Your code\nMessage-ID: <first@shop.example>\n\n123456", [BOB], ""));
  expect((await world.call("GET", `/messages/${other}`, undefined, { authorization: `Bearer ${key}` })).status).toBe(
    404,
  );

  expect(await code([BOB])).toMatch(/^250 /);
  expect(await code([ANN, BOB])).toMatch(/^450 4\.2\.1 This mailbox has had 2/);
  expect(idIn(await code([BOB], "first")), "a repeat is no new mail").toBe(id);
  expect((await world.get("/messages")).body.items).toHaveLength(3);
  world.clock.advance(HOUR);
  expect(await code([ANN, BOB])).toMatch(/^250 /);
});
