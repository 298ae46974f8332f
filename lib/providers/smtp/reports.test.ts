import { expect, test } from "vitest";
import { API_KEY, worldForTest } from "@/test/support/world";

const SECRET = "a-token-for-the-relay";
const [ANN, BOB] = ["ann@example.com", "bob@example.com"];
const GONE =
  "Action: failed\nStatus: 5.1.1\nDiagnostic-Code: smtp; 550 5.1.1 The account that you tried\n  to reach does not exist";

const mailOf = (type, fields, returned, returnedAs = "text/rfc822-headers") =>
  `From: MAILER-DAEMON@mx.example.com
Content-Type: multipart/report; boundary=b

--b

Sorry.
--b
Content-Type: message/${type}

${fields}

--b
Content-Type: ${returnedAs}

${returned}
--b--
`;
const report = (groups, ...returned) =>
  mailOf("delivery-status", ["Reporting-MTA: dns; mx.example.com", ...groups].join("\n\n"), ...returned);
const about = (address, fields = GONE) => `Final-Recipient: rfc822; ${address}\n${fields}`;
const complaint = (fields, returned) => mailOf("feedback-report", `Version: 1\n${fields}`, returned, "message/rfc822");

async function relayed() {
  const world = await worldForTest({
    fakes: { main: { type: "smtp" }, other: { type: "smtp" } },
    settings: {
      providers: { main: { webhookSecret: SECRET }, other: { webhookSecret: SECRET } },
      streams: { shipment: { providers: ["main"] } },
    },
  });
  return {
    ...world,
    /** Sends a mail, and gives its bytes too. */
    async sent(to, fields = {}) {
      const { id } = await world.send(to, fields);
      await world.dispatch();
      return { id, bytes: world.fake.requests.at(-1).bytes };
    },
    pipe: (mail, name = "main") => world.post(`/api/hooks/${name}`, mail, { authorization: `Bearer ${SECRET}` }),
    async results({ id }) {
      const message = await world.message(id);
      return [message, ...message.copies].map(({ state, reason }) => reason ?? state);
    },
    suppressed: async () =>
      (await world.rows("select address from suppressions order by id")).map(({ address }) =>
        world.ctx.vault.open(address),
      ),
  };
}

test("a report is read for what it says of each address, however it returns the mail", async () => {
  const world = await relayed();
  const without = (name) => (bytes) => bytes.replace(new RegExp(`^${name}:.*\r\n`, "im"), "");
  const cases = [
    [(to, bytes) => report([about(to)], bytes, "message/rfc822"), "invalid_recipient"],
    [(to, bytes) => report([about(`<${to.toUpperCase()}>`)], bytes).replace(/\r?\n/g, "\r\n"), "invalid_recipient"],
    [(to, bytes) => report([about(to)], without("Message-ID")(bytes)), "invalid_recipient"],
    [(to, bytes) => report([about(to)], without("X-Sendledger-Id")(bytes)), "invalid_recipient"],
    [(to, bytes) => report([about(to, "Action: Failed (gone)\nStatus: 5.1.1")], bytes), "invalid_recipient"],
    [(to, bytes) => report([about(`${to} (was <old@example.com> (alias))`)], bytes), "invalid_recipient"],
    [
      (to, bytes) => report([about(`(a \\) b) ${to}`, "Action: (x) failed\nStatus: 5.1.1 (gone)")], bytes),
      "invalid_recipient",
    ],
    [
      (to, bytes) => report([`Original-Recipient: rfc822 (ours); ${to} (Ann)\n${about(to)}`], bytes),
      "invalid_recipient",
    ],
    [(to, bytes) => report([about(to, "Action: failed\nStatus: 5.2.2")], bytes), "refused"],
    [(to, bytes) => report([about(to, "Action: failed\nStatus: 4.4.7")], bytes), "refused"],
    [(to, bytes) => report([about(to, "Action: failed")], bytes), "refused"],
    [(to, bytes) => report([`Original-Recipient: rfc822;${to}\n${about("far@example.org")}`], bytes), "refused"],
    [(to, bytes) => report([about(to, GONE.replace("failed", "delayed"))], bytes), "accepted"],
    [(to, bytes) => report([about(to, "Action: relayed\nStatus: 2.0.0")], bytes), "accepted"],
    [(to, bytes) => report([about(to, "Action: delivered\nStatus: 2.0.0")], bytes), "delivered"],
  ];
  for (const [index, [write, result]] of cases.entries()) {
    const to = `p${index}@example.com`;
    const mail = await world.sent(to);
    expect((await world.pipe(write(to, mail.bytes))).body, `case ${index}`).toEqual({ events: 1 });
    expect((await world.pipe(write(to, mail.bytes))).body).toEqual({ events: 0 });
    expect(await world.results(mail), `case ${index}`).toEqual([result]);
  }
  expect((await world.suppressed()).map((address) => address.toLowerCase()).sort()).toEqual(
    [0, 1, 2, 3, 4, 5, 6, 7].map((n) => `p${n}@example.com`),
  );
});

test("a complaint suppresses whom it names, or the one address of its mail", async () => {
  const world = await relayed();
  const [alone, copied] = [await world.sent("cyd@example.com"), await world.sent(ANN, { bcc: BOB })];
  await world.pipe(complaint("Feedback-Type: not-spam", alone.bytes));
  await world.pipe(complaint("Feedback-Type: abuse", copied.bytes));
  expect(await world.rows("select from events")).toEqual([]);
  await world.pipe(complaint("Feedback-Type: abuse", alone.bytes));
  await world.pipe(complaint(`Feedback-Type: abuse\nOriginal-Rcpt-To: <${BOB}>`, copied.bytes));
  expect((await world.suppressed()).sort()).toEqual([BOB, "cyd@example.com"]);
});

test.each([
  ["no To", "", ""],
  ["an empty group", "", "To: undisclosed-recipients:;\r\n"],
  ["a redacted To", "", "To: redacted@example.com\r\n"],
  ["a hashed recipient", "\nOriginal-Rcpt-To: <5f4dcc3b@example.com>", "To: 5f4dcc3b@example.com\r\n"],
])("a complaint with %s suppresses the one address of its mail, and nobody among several", async (_, fields, to) => {
  const world = await relayed();
  const hidden = ({ bytes }) => complaint(`Feedback-Type: abuse${fields}`, bytes.replace(/^To:.*\r\n/m, to));
  const [alone, copied] = [await world.sent("cyd@example.com"), await world.sent(ANN, { bcc: BOB })];
  const stored = [];
  for (const mail of [alone, alone, copied]) stored.push((await world.pipe(hidden(mail))).body.events);
  expect([stored, await world.suppressed()]).toEqual([[1, 0, 0], ["cyd@example.com"]]);
});

test("any other mail is answered 200 and changes nothing, and a wrong token is refused", async () => {
  const world = await relayed();
  await world.sent(BOB);
  const { id, bytes } = await world.sent(ANN);
  const real = report([about(ANN)], bytes);
  const others = [
    "",
    new Uint8Array([0, 255, 254, 10, 10]),
    `Subject: Out of office\n\n${about(ANN)}\n\n${bytes}`,
    `Content-Type: message/rfc822\n\n${real}`,
    Array.from({ length: 300 }, (_, n) => `Content-Type: multipart/mixed; boundary=n${n}\n\n--n${n}\n`).join(""),
    report([about(ANN)], `To: ${ANN}`),
    report([about(BOB)], bytes),
    report([GONE], bytes),
    real.replaceAll(`${id}_1`, `${id}_2`),
    real.replaceAll(id, crypto.randomUUID()),
  ];
  for (const mail of others) expect(await world.pipe(mail)).toMatchObject({ status: 200, body: { events: 0 } });
  expect((await world.pipe(real, "other")).body).toEqual({ events: 0 });
  for (const authorization of ["", SECRET, `Bearer ${API_KEY}`])
    expect((await world.post("/api/hooks/main", real, { authorization })).status).toBe(401);
  expect([await world.rows("select from events"), await world.states()]).toEqual([[], { accepted: 2 }]);
});

test("a report settles a lost reply, also for mail that keeps its caller's Message-ID", async () => {
  const world = await relayed();
  world.fake.script(ANN, [{ kind: "lose_reply", sent: true }]);
  const headers = { "Message-ID": "<post-7@forum.example>", "x-sendledger-id": "mine" };
  const mail = await world.sent(ANN, { cc: BOB, headers });
  expect(await world.results(mail)).toEqual(["unconfirmed", "unconfirmed"]);
  await world.pipe(report([about(BOB)], mail.bytes));
  expect(await world.results(mail)).toEqual(["accepted", "invalid_recipient"]);
});
