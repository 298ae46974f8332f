import { execFile, execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import nodemailer from "nodemailer";
import PostalMime from "postal-mime";
import { expect, test } from "vitest";
import { findProgram } from "@/scripts/programs.js";
import { folderForTest } from "@/test/support/processes";
import { API_KEY, worldForTest } from "@/test/support/world";
import { ANN, addressesIn, BOB, CYD, dial, idIn, people, smtpWorld, valuesOf, withSmtp } from "./support";

const run = promisify(execFile);
const PNG = Buffer.from([...Buffer.from("\x89PNG\r\n\x1a\n", "latin1"), ...Array(256).keys()]);
const INVITATION =
  "BEGIN:VCALENDAR\r\nMETHOD:REQUEST\r\nBEGIN:VEVENT\r\nSUMMARY:Café\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n";

const [swaks, djangoAdmin] = [findProgram("swaks"), findProgram("django")];
/** The Python that has Django lies beside its command. */
const python = djangoAdmin && path.join(path.dirname(djangoAdmin), "python3");
const runPython = (client, { port }) => run(python, [`${import.meta.dirname}/clients.py`, client, `${port}`, API_KEY]);

const runScript = (program, script, { port }) => run(program, [`${import.meta.dirname}/${script}`, `${port}`, API_KEY]);
const [php, ruby] = [findProgram("phpMailers") && findProgram("php"), findProgram("rubyMail") && findProgram("ruby")];

const filesOf = ({ attachments }) =>
  attachments.map(({ filename, mimeType, contentId, method, content }) => ({
    filename,
    mimeType,
    contentId,
    method,
    content: Buffer.from(content),
  }));
const to = (mails, address) => mails.find(({ mailed }) => mailed[0] === address);

function certificateForTest() {
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => path.join(folderForTest(), name));
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ledger -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "pipe" });
  return { cert, key };
}

test("Nodemailer, on the port that starts with TLS, under a fixed user name", async () => {
  const tls = certificateForTest();
  const world = await smtpWorld({ settings: { smtp: { tls } } });
  const { tlsPort } = await withSmtp(world, { allowPlain: false, tlsPort: 0 });
  const { key } = (await world.post("/api-keys", { name: "Forum", scopes: ["send"], stream: "sign-in" })).body;
  async function streamOf(user, pass) {
    const server = { host: "127.0.0.1", port: tlsPort, secure: true, tls: { ca: readFileSync(tls.cert) } };
    const mail = { from: "shop@example.com", to: ANN, text: "Hello" };
    const { response } = await nodemailer.createTransport({ ...server, auth: { user, pass } }).sendMail(mail);
    return (await world.message(idIn(response))).stream;
  }
  expect(await streamOf("apikey", key)).toBe("sign-in");
  expect(await streamOf("shipment", key), "a user who names a stream").toBe("shipment");
  await expect(streamOf("apikey", API_KEY)).rejects.toThrow(/535 .*a stream's name, unless the key has a stream/);
  expect(await world.arrivals()).toHaveLength(2);
});

test("Nodemailer, over STARTTLS: what arrives parses to the mail that it wrote", async () => {
  const tls = certificateForTest();
  const world = await smtpWorld({ settings: { smtp: { tls } } });
  const { port } = await withSmtp(world, { allowPlain: false });
  expect(await (await dial(port)).signIn()).toMatch(/^538 /);

  const mail = {
    from: '"Bücher, Söhne" <shop@example.com>',
    to: [`山田 太郎 <${ANN}>`, "zoe@bücher.example"],
    cc: { name: `O'Neil, "Bob"`, address: BOB },
    bcc: CYD,
    replyTo: "Hilfe <help@example.com>",
    subject: "Einladung 🎉 zum Café, mit einem Betreff, der über mehrere Zeilen gefaltet wird",
    inReplyTo: "<0@example.com>",
    references: ["<0@example.com>"],
    text: "Grüße\n.\n",
    html: '<p>Grüße <img src="cid:logo@shop"></p>\n',
    icalEvent: { method: "REQUEST", content: INVITATION },
    attachments: [
      { filename: "logo.png", content: PNG, cid: "logo@shop" },
      { filename: "請求書 März.pdf", content: PNG },
      { filename: "empty.txt", content: "" },
      { filename: "earlier.eml", content: "Subject: Earlier\r\n\r\nHello\r\n", contentDisposition: "attachment" },
    ],
  };
  const auth = { user: "shipment", pass: API_KEY };
  const transport = nodemailer.createTransport({ host: "127.0.0.1", port, auth, tls: { ca: readFileSync(tls.cert) } });
  expect((await transport.sendMail(mail)).response).toMatch(/^250 2\.0\.0 Queued as /);

  const [arrived] = await world.arrivals();
  const { message } = await nodemailer
    .createTransport({ streamTransport: true, buffer: true, newline: "windows" })
    .sendMail(mail);
  const [written, parsed] = await Promise.all(
    [message, arrived.raw].map((raw) => PostalMime.parse(raw, { forceRfc822Attachments: true })),
  );
  for (const field of ["from", "to", "cc", "replyTo", "subject", "inReplyTo", "references", "text", "html"])
    expect(parsed[field], field).toEqual(written[field]);
  const byType = (one) => filesOf(one).toSorted((a, b) => a.mimeType.localeCompare(b.mimeType));
  expect(byType(parsed)).toEqual(byType(written).map((file) => ({ ...file, filename: file.filename ?? "invite.ics" })));
  expect(filesOf(parsed)).toContainEqual(expect.objectContaining({ mimeType: "text/calendar", method: "REQUEST" }));
  expect(arrived.mailed).toHaveLength(4);
  expect(arrived.raw).not.toContain(CYD);
});

test("Nodemailer, with no provider set up: the sandbox takes the mail, even an empty one", async () => {
  const world = await withSmtp(await worldForTest({ fakes: { main: { type: "sandbox" } }, settings: { smtp: {} } }));
  const transport = nodemailer.createTransport(`smtp://shipment:${API_KEY}@127.0.0.1:${world.port}`);
  await transport.sendMail({ from: "shop@example.com", to: ANN, subject: "On its way", text: "It has left." });
  await transport.sendMail({ from: "shop@example.com", to: BOB });
  await world.dispatch();
  expect(world.fake.mailbox.map((mail) => [mail.to, mail.subject]).sort()).toEqual([
    [ANN, "On its way"],
    [BOB, ""],
  ]);
});

test.skipIf(!python)("Python's smtplib: nested parts and older charsets", async () => {
  const world = await smtpWorld();
  await runPython("smtplib", world);
  const mails = await world.arrivals();
  expect(to(mails, ANN)).toMatchObject({
    from: { name: "Bücher & Söhne" },
    to: [{ name: "Müller, Ann" }],
    subject: "Ihre Rechnung über 12 € – bitte prüfen Sie die angehängte Übersicht",
    text: "Grüße\n.\nEnde\n",
    html: '<p>Grüße <img src="cid:logo@shop"></p>\n',
  });
  expect(filesOf(to(mails, ANN))).toMatchObject([
    { mimeType: "image/png", contentId: "<logo@shop>", content: PNG },
    { filename: "Übersicht März.pdf", content: PNG },
  ]);
  const texts = {
    "iso-8859-1": "Voilà, déjà reçu",
    "windows-1252": "“Prix” 5 €",
    "iso-8859-2": "Zażółć gęślą",
    "koi8-r": "Ваш заказ отправлен",
    "iso-2022-jp": "ご注文ありがとうございます",
    gbk: "您的订单已发货",
  };
  for (const [charset, text] of Object.entries(texts)) {
    const mail = to(mails, `${charset}@example.com`);
    expect([mail.to[0].name, mail.subject, mail.text.trimEnd()], charset).toEqual([text, text, text]);
  }
});

test.skipIf(!python)("Django: copies, an inline logo and a file, sent twice under one key", async () => {
  const world = await smtpWorld();
  await runPython("django", world);
  const mails = await world.arrivals();
  expect(mails).toHaveLength(2);
  expect(to(mails, "plain@example.com").subject).toBe("On its way");
  const mail = to(mails, ANN);
  expect(mail).toMatchObject({
    mailed: [ANN, BOB, CYD],
    from: { name: "Café" },
    to: [{ name: "Zoë" }],
    cc: [{ address: BOB }],
    replyTo: [{ address: "help@example.com" }],
    subject: "Commande expédiée",
  });
  expect([mail.text.trim(), mail.html.trim()]).toEqual(["Voilà", '<img src="cid:logo">']);
  expect(filesOf(mail)).toMatchObject([
    { contentId: "<logo>", content: PNG },
    { filename: "reçu.csv", content: Buffer.from("prix\r\n5 €\r\n") },
  ]);
});

test.skipIf(!swaks)("swaks: AUTH LOGIN, pipelining and a file, and no way in without a key", async () => {
  const world = await smtpWorld();
  const send = (...more) =>
    run(swaks, [
      "--server",
      `127.0.0.1:${world.port}`,
      "--ehlo",
      "client.test",
      "--from",
      "shop@example.com",
      "--to",
      ANN,
      "--header",
      "Message-Id: <1@client.test>",
      ...more,
    ]);
  await expect(send()).rejects.toMatchObject({ stdout: expect.stringContaining("530 5.7.0") });
  const auth = ["--auth", "LOGIN", "--auth-user", "shipment", "--auth-password", API_KEY, "--pipeline"];
  const { stdout } = await send(
    ...auth,
    "--header",
    "Subject: Grüße",
    "--body",
    "Schön",
    "--attach",
    `@${import.meta.filename}`,
  );
  expect(stdout).toContain("250 2.0.0 Queued as");
  const [mail, ...others] = await world.arrivals();
  expect([mail.subject, mail.text.trim(), others]).toEqual(["Grüße", "Schön", []]);
  expect(filesOf(mail)).toMatchObject([{ filename: "clients.test.ts", content: readFileSync(import.meta.filename) }]);
});

test.skipIf(!python)(
  "Python's smtplib: 120 recipients are all mailed, and it hears of one that cannot be",
  async () => {
    const world = await smtpWorld();
    const { stdout } = await runPython("crowd", world);
    expect(stdout).toMatch(/^\{\}\n554 .*Nobody was mailed/);
    const mails = await world.arrivals();
    expect(mails.flatMap(({ mailed }) => mailed).sort()).toEqual(people(120));
    expect(mails[0].references).toBe(`<${"a".repeat(90)}@example.com> <b@example.com>`);
  },
);

test.skipIf(!php)("PHPMailer and Symfony Mailer: ids of any text, tags, a Sender and two reply addresses", async () => {
  const world = await smtpWorld();
  await runScript(php, "clients.php", world);
  const mails = await world.arrivals();
  const [first, second] = [to(mails, ANN), to(mails, BOB)];
  expect(first).toMatchObject({ from: { name: "Bücher, Söhne" }, references: "<a@example.com> <b@example.com>" });
  const ids = first.attachments.map(({ contentId }) => contentId.slice(1, -1));
  expect(first.html.trim()).toBe(`<img src="cid:${ids[0]}"><img src="cid:${ids[1]}">`);
  expect(new Set(ids).size).toBe(2);
  expect(second.sender).toEqual({ name: "Zoë", address: "agent@example.com" });
  expect([valuesOf(second, "x-tag"), valuesOf(second, "x-metadata-order_id")]).toEqual([["one", "two"], ["7"]]);
  for (const mail of mails) expect(addressesIn(mail.replyTo)).toEqual([CYD, "help@example.com"]);
});

test.skipIf(!ruby).each(["sendgrid", "ses", "postmark"])(
  "Ruby's mail, as in Rails: its files reach %s",
  async (type) => {
    const world = await withSmtp(await worldForTest({ fakes: { main: { type } }, settings: { smtp: {} } }));
    await runScript(ruby, "clients.rb", world);
    await world.dispatch();
    expect(world.fake.mailbox[0].attachments).toMatchObject([
      {
        filename: "Bericht März.xlsx",
        contentType: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
      },
      {
        filename: "prices.csv",
        contentType: expect.stringMatching(/^text\/csv/),
        content: Buffer.from("5 €").toString("base64"),
      },
    ]);
  },
);
