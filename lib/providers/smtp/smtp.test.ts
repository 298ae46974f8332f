import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test } from "vitest";
import { adapterForTest, FULL_MAIL } from "@/test/support/provider";

const PASSWORD = "p@ss/word: 100%";

// The key and the certificate come as one text.
const PEM = execFileSync(
  "openssl",
  "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=relay -addext subjectAltName=IP:127.0.0.1 -keyout -".split(" "),
  { encoding: "utf8", stdio: "pipe" },
);
const CERTIFICATE = PEM.slice(PEM.indexOf("-----BEGIN CERTIFICATE"));

const refusal = (reply) => Object.assign(new Error(reply.slice(4)), { responseCode: Number.parseInt(reply, 10) });

/** A real relay, which takes a password only after STARTTLS and mail only after that. */
async function relayForTest(options = {}, { password = PASSWORD, ...settings } = {}) {
  const seen = { logins: 0, mails: [] };
  const relay = new SMTPServer({
    key: PEM,
    cert: CERTIFICATE,
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth({ username, password: given }, _, done) {
      seen.logins++;
      done(given === PASSWORD ? null : refusal("535 5.7.8 Bad credentials"), { user: username });
    },
    async onData(stream, { secure, user, envelope }, done) {
      seen.mails.push({ secure, user, to: envelope.rcptTo.map(({ address }) => address), raw: await text(stream) });
      done();
    },
    ...options,
  }).on("error", () => {});
  const server = relay.listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => new Promise((resolve) => relay.close(resolve)));
  const url = `${options.secure ? "smtps" : "smtp"}://shop:${encodeURIComponent(password)}@127.0.0.1:${server.address().port}`;
  return { seen, relay, ...adapterForTest({ type: "smtp", url, requireTls: true, ca: CERTIFICATE, ...settings }) };
}

test.each([
  ["STARTTLS", false],
  ["TLS from the start", true],
])("sends over %s with a password, on one connection", async (_, secure) => {
  const { seen, send } = await relayForTest({ secure });
  expect(await send(FULL_MAIL)).toMatchObject({ outcome: "accepted", status: 250 });
  await send({ text: "One\n.\nTwo" });
  expect(seen).toMatchObject({
    logins: 1,
    mails: [
      {
        secure: true,
        user: "shop",
        to: [FULL_MAIL.to],
        raw: expect.stringContaining("Message-ID: <tag-1@example.com>"),
      },
      { raw: expect.stringContaining("One\r\n.\r\nTwo") },
    ],
  });
});

test.each([
  ["offers no STARTTLS", { disabledCommands: ["STARTTLS"], allowInsecureAuth: true }, {}],
  ["has a certificate that we do not trust", {}, { ca: undefined }],
])("gives no password to a relay that %s", async (_, options, settings) => {
  const { seen, send } = await relayForTest(options, settings);
  expect((await send()).outcome).toBe("unavailable");
  expect(seen).toEqual({ logins: 0, mails: [] });
});

test("a wrong password is `auth`, and the diagnosis names it", async () => {
  const { provider, send } = await relayForTest({}, { password: "wrong" });
  expect(await send()).toMatchObject({ outcome: "auth", status: 535 });
  expect(await provider.diagnose(FULL_MAIL.from)).toMatchObject([{ fix: expect.stringContaining("password") }]);
});

test.each([
  ["onConnect", "554 No SMTP service here", "account"],
  ["onConnect", "421 Too many connections", "throttled"],
  ["onMailFrom", "550 5.1.1 User unknown", "account"],
  ["onRcptTo", "550 5.1.1 User unknown", "invalid_recipient"],
  ["onRcptTo", "550 5.1.8 Sender address rejected: Domain not found", "account"],
  ["onRcptTo", "550 5.7.1 Recipient address rejected: blocked", "refused"],
  ["onRcptTo", "552 5.2.2 Mailbox full", "refused"],
  ["onRcptTo", "501 5.1.3 Bad recipient address syntax", "invalid_request"],
  ["onRcptTo", "450 4.2.0 Greylisted", "unavailable"],
])("at %s, %s is %s", async (stage, reply, outcome) => {
  const { send } = await relayForTest({ [stage]: (...given) => given.at(-1)(refusal(reply)) });
  expect(await send()).toMatchObject({ outcome, body: reply });
});

test.each([
  ["onRcptTo", "unavailable"],
  ["onData", "unknown"],
])("a relay that goes away at %s leaves the mail %s", async (stage, outcome) => {
  const { relay, send } = await relayForTest({
    async [stage](content) {
      if (stage === "onData") await text(content);
      for (const connection of relay.connections) connection.close();
    },
  });
  expect(await send()).toMatchObject({ outcome, status: null });
});

test("the wait for the final reply outlasts the timeout while the lease is renewed", async () => {
  const renewal = new EventTarget();
  const { provider, send } = await relayForTest({
    onData: (stream, _, done) => Promise.all([text(stream), once(renewal, "renewed")]).then(() => done()),
  });
  // Connects first, so that the short timeout is spent on the mail alone.
  await provider.diagnose(FULL_MAIL.from);
  const renewLease = async () => renewal.dispatchEvent(new Event("renewed"));
  expect((await send({}, { timeoutMs: 1000, renewLease })).outcome).toBe("accepted");
});
