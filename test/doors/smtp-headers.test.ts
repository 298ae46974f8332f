import { decodeWords } from "postal-mime";
import { expect, test } from "vitest";
import { worldForTest } from "@/test/support/world";
import {
  ANN,
  BOB,
  CYD,
  idIn,
  mailWith,
  SHOP,
  shopKey,
  signedIn,
  smtpWorld,
  valuesOf,
  withPart,
  withSmtp,
} from "./support";

const bytesOf = (text) => Buffer.from(text).toString("latin1");
const word = (text) => `=?utf-8?b?${Buffer.from(text).toString("base64")}?=`;

/** Sends one mail at a time, and gives what arrives of it. */
async function relay(options?) {
  const world = await smtpWorld(options);
  const client = await signedIn(world.port);
  async function arrival(...mail) {
    expect(await client.send(...mail)).toMatch(/^250 /);
    return (await world.arrivals())[0];
  }
  return { world, client, arrival };
}

async function throughFake(type) {
  const world = await withSmtp(await worldForTest({ fakes: { main: { type } }, settings: { smtp: {} } }));
  const client = await signedIn(world.port);
  async function arrival(mail) {
    const id = idIn(await client.send(mail));
    await world.dispatch();
    expect(await world.message(id), id).toMatchObject({ state: "accepted" });
    return world.fake.mailbox.at(-1);
  }
  return { world, client, arrival };
}

const CRON = `From: root (Cron Daemon)\nTo: root\nSubject: Cron <root@web> backup\nAuto-Submitted: auto-generated
X-Cron-Env: <SHELL=/bin/sh>\nX-Cron-Env: <HOME=/root>\nX-Cron-Env: <LOGNAME=root>\n\nDone`;

test("a From with no full address gives way to the envelope's sender, and keeps its name", async () => {
  const { arrival, client } = await relay();
  for (const [from, name] of [
    ["root (Cron Daemon)", "Cron Daemon"],
    ["www-data", ""],
    ["Cron Daemon <root>", "Cron Daemon"],
    ['"Shop" <>', "Shop"],
    ["root@localhost (Cron Daemon)", "Cron Daemon"],
    ["Apache <apache@web.localdomain>", "Apache"],
  ]) {
    const mail = await arrival(`From: ${from}\nTo: Admin <root>\n\nDone`, [ANN], "ops@example.com");
    expect([mail.from, mail.mailed], from).toEqual([{ name, address: "ops@example.com" }, [ANN]]);
  }
  expect((await arrival(CRON, [ANN], "")).from.address, "the stream's").toBe("no-reply@example.com");
  const local = await arrival("From: www-data@localhost\n\nDone", [ANN], "root@web1");
  expect(local.from.address, "the stream's too").toBe("no-reply@example.com");
  expect(await client.send(CRON, [ANN], "root@[127.0.0.1]")).toMatch(/^553 .*From nor MAIL FROM/);
});

test("a repeated header arrives as often as it was given, even among 5,000", async () => {
  const { arrival } = await relay();
  expect(valuesOf(await arrival(CRON), "x-cron-env")).toEqual(["<SHELL=/bin/sh>", "<HOME=/root>", "<LOGNAME=root>"]);
  const twice = await arrival(mailWith("X-Mailer: A\nX-Mailer: B\nReferences: <a@x>\nReferences: <b@x>"));
  expect([valuesOf(twice, "x-mailer"), valuesOf(twice, "references")]).toEqual([["A"], ["<a@x> <b@x>"]]);
  const many = await arrival(mailWith(Array.from({ length: 5000 }, (_, index) => `X-${index}: a`).join("\n")));
  expect(many.headers.filter(({ key }) => /^x-\d+$/.test(key))).toHaveLength(5000);
});

test.each([
  ["postmark", ["one", "two"], "agent@example.com"],
  ["mailgun", ["one", "two"], "agent@example.com"],
  ["ses", ["one", "two"], undefined],
  ["sendgrid", "one, two", "agent@example.com"],
  ["resend", "one, two", "agent@example.com"],
])("%s gets repeated headers, a Sender and two reply addresses as far as it takes them", async (type, tags, sender) => {
  const { arrival } = await throughFake(type);
  const replyTo = `"Lee, Bob" <${BOB}>, ${CYD}`;
  const mail = await arrival(mailWith(`X-Tag: one\nX-Tag: two\nSender: agent@example.com\nReply-To: ${replyTo}`));
  expect([mail.headers["X-Tag"], mail.headers.Sender, mail.replyTo]).toEqual([tags, sender, replyTo]);
});

test("cron's mail goes without its labels where no provider takes headers", async () => {
  const { arrival } = await throughFake("infrai");
  expect(await arrival(CRON)).toMatchObject({ from: "Cron Daemon <shop@example.com>", to: ANN });
});

test("a Sender goes only if its app may send as that address", async () => {
  const world = await smtpWorld({ settings: SHOP });
  const client = await signedIn(world.port, "shipment", await shopKey(world));
  const senders = [];
  for (const sender of ["agent@shop.example", "ceo@example.com", "www-data"]) {
    await client.send(`From: a@shop.example\nSender: ${sender}\n\nHello`);
    senders.push((await world.arrivals())[0].sender?.address);
  }
  expect(senders).toEqual(["agent@shop.example", undefined, undefined]);
});

test("no order to a provider reaches one: a label is dropped, and any other refuses the mail by its name", async () => {
  const { arrival, client, world } = await relay();
  const labels = [
    "X-PM-Tag: welcome",
    "X-PM-Metadata-user: 7",
    "x-pm-message-stream: outbound",
    "X-Mailgun-Tag: a\nX-Mailgun-Tag: b",
    "X-Mailgun-Track-Clicks: yes",
    "X-Mailgun-Drop-Message: no",
    "X-SES-CONFIGURATION-SET: main",
    'X-MSYS-API: {"campaign_id":"a","cc":[],"options":{"transactional":true}}',
    'X-SMTPAPI: {"to":[],"sub":{},"category":["a"],\n "filters":{"clicktrack":{"settings":{"enable":1}}}}',
  ];
  expect((await arrival(mailWith(labels.join("\n")))).raw).not.toMatch(/^x-(pm|mailgun|ses|smtpapi)/im);
  for (const header of [
    `X-SMTPAPI: {"to":["${BOB}"]}`,
    'X-SMTPAPI: {"send_at":1900000000}',
    'X-SMTPAPI: {"filters":{"footer":{"settings":{"enable":1}}}}',
    "X-SMTPAPI: {",
    "X-Mailgun-Deliver-By: Fri, 1 Jan 2100 10:00:00 +0000",
    "X-Mailgun-Drop-Message: yes",
    "X-Mailgun-Recipient-Variables: {}",
    "X-SES-LIST-MANAGEMENT-OPTIONS: news",
    "X-PM-Something-New: 1",
    `X-MC-BccAddress: ${BOB}`,
    "X-MC-SendAt: 2100-01-01 10:00:00",
    "X-MJ-TemplateID: 12",
    `X-MSYS-API: {"archive":[{"email":"${BOB}"}]}`,
    `Resent-To: ${BOB}`,
  ])
    expect(await client.send(mailWith(header))).toMatch(`554 5.6.0 The header ${header.split(":")[0]} `);
  expect(await world.states()).toEqual({ accepted: 1 });
});

test("ids mean at the far end what they meant here, by SMTP and by JSON", async () => {
  const { arrival, world } = await relay();
  for (const written of [
    "<a@x>, <b@x>",
    "<a@x><b@x>",
    "a@x,b@x",
    "<<a@x>> <<b@x>>",
    "<a@x> (the first) b@x",
    "< a@x > ; <b@ x>",
    `${word("<a@x> <b")} ${word("@x>")}`,
  ]) {
    const ids = { references: "<a@x> <b@x>", inReplyTo: "<a@x> <b@x>" };
    expect(await arrival(mailWith(`References: ${written}\nIn-Reply-To: ${written}`)), written).toMatchObject(ids);
    await world.send(ANN, { headers: { References: written, "in-reply-to": written } });
    expect(await world.arrivals(), written).toMatchObject([ids]);
  }
  for (const written of ["<1@x> (added by web)", "1@x", "<<1@x>>", word("<1@x>")])
    expect((await arrival(mailWith(`Message-ID: ${written}`))).messageId).toBe("<1@x>");
  expect((await arrival(mailWith("In-Reply-To: <>"))).inReplyTo).toBeUndefined();
});

test("names mean at the far end what they meant here, however they were encoded", async () => {
  const { arrival, world } = await relay();
  const name = "Müller, Ann (EU)";
  const everywhere = { from: { name }, to: [{ name }], replyTo: [{ name }] };
  for (const party of [
    `=?utf-8?q?M=C3=BCller,_Ann_(EU)?= <${ANN}>`,
    `"${word(name)}" <${ANN}>`,
    `${word("Müller, ")}\n ${word("Ann (EU)")} <${ANN}>`,
    word(`"${name}" <${ANN}>`),
    bytesOf(`"${name}" <${ANN}>`),
  ]) {
    const fields = ["From", "To", "Reply-To", "Disposition-Notification-To"];
    const mail = await arrival(`${fields.map((field) => `${field}: ${party}\n`).join("")}\nHello`);
    expect(mail, party).toMatchObject(everywhere);
    expect(valuesOf(mail, "disposition-notification-to")).toEqual([
      `${word(name).replace("utf-8?b", "UTF-8?B")} <${ANN}>`,
    ]);
  }
  const party = `${word(name)} <${ANN}>`;
  await world.send(party, { from: party, replyTo: party });
  expect(await world.arrivals()).toMatchObject([everywhere]);

  expect((await arrival(`Subject: ${word("=?utf-8?q?a?=")}\n\nHello`)).subject).toBe("=?utf-8?q?a?=");

  const link = `<https://example.com/${"u".repeat(90)}>`;
  const list = await arrival(mailWith(`List-Id: ${word("Bücher <list.example>")}\nList-Unsubscribe: ${word(link)}`));
  const [, phrase, id] = /^(.*) (<.*>)$/.exec(valuesOf(list, "list-id")[0]);
  expect([decodeWords(phrase), id, valuesOf(list, "list-unsubscribe")]).toEqual(["Bücher", "<list.example>", [link]]);
});

test.each([
  ["LF", () => "\n"],
  ["CR CR LF", () => "\r\r\n"],
  ["all three", (index) => ["\r\n", "\n", "\r\r\n"][index % 3]],
])("lines may end in %s, as PHP's mail() leaves them", async (_, ending) => {
  const { client, world } = await relay();
  const text = "Content-Transfer-Encoding: quoted-printable\n\nHel=\nlo\nthere";
  const lines = withPart("Content-Type: image/png").replace("\nHello", text).split("\n");
  await client.begin();
  expect(await client.say(`${lines.map((line, index) => line + ending(index)).join("")}\r\n.`)).toMatch(/^250 /);
  const [mail] = await world.arrivals();
  expect([mail.subject, mail.text.trim(), Buffer.from(mail.attachments[0].content).toString()]).toEqual([
    "Hi",
    "Hello\nthere",
    "abc",
  ]);
});

test("a refusal speaks of the mail, and not of a message's fields", async () => {
  const { client } = await throughFake("infrai");
  const long = "x".repeat(900);
  for (const [mail, reply] of [
    [`Subject: ${long}\n ${long}\n\nHello`, "The header Subject must be at most 998 characters."],
    [mailWith(`X-Sendledger-Account: ${long}`), "The header X-Sendledger-Account must be at most 200"],
    [mailWith(`X-Long: ${`${long}\n `.repeat(20)}x`), "The header X-Long must be at most 16000"],
    [mailWith("Idempotency-Key: two words"), "The header Idempotency-Key must be"],
    [withPart(`Content-Disposition: attachment; filename=${long}`), "The file name of file 1 must be at most 255"],
    [mailWith(`Reply-To: ${BOB}`), "Leave the header Reply-To out"],
    [withPart("Content-Type: image/png\nContent-ID: <logo>"), "Leave the Content-ID out"],
  ])
    expect(await client.send(mail)).toContain(reply);
});

const SHEET = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

test.each([
  ["sendgrid", "text/csv", "text/calendar; method=REQUEST", SHEET],
  ["ses", "text/csv; charset=UTF-8", "text/calendar; charset=UTF-8; method=REQUEST", SHEET],
  ["postmark", "text/csv; charset=UTF-8", "text/calendar; charset=UTF-8; method=REQUEST", `${SHEET}; charset=UTF-8`],
])("%s gets each file's type with the parameters that it takes", async (type, ...wanted) => {
  const { arrival } = await throughFake(type);
  const types = [];
  for (const written of [
    "text/csv; charset=UTF-8",
    "text/calendar; charset=UTF-8; method=REQUEST",
    `${SHEET}; charset=UTF-8`,
  ])
    types.push(
      (await arrival(withPart(`Content-Type: ${written}; filename="${"a".repeat(220)}"`))).attachments[0].contentType,
    );
  expect(types).toEqual(wanted);
});

test("a part with no name gets one that Postmark takes, and a program is refused before the 250", async () => {
  const { arrival, client } = await throughFake("postmark");
  for (const type of ["application/octet-stream", "application/x-own", "pdf"])
    expect((await arrival(withPart(`Content-Type: ${type}`))).attachments).toMatchObject([
      { filename: "attachment-1.dat" },
    ]);
  for (const name of ["firmware.bin", "Setup.EXE"])
    expect(await client.send(withPart(`Content-Disposition: attachment; filename=${name}`))).toMatch(
      /^554 .*Postmark does not send \.(bin|exe) files/,
    );
});
