import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test } from "vitest";
import { FakeClock, HOUR } from "@/lib/base/clock";
import { adapterForTest, FULL_MAIL, httpServerForTest } from "@/test/support/provider";

const PASSWORD = "p@ss/word: 100%";

// The key and the certificate come as one text.
const PEM = execFileSync(
  "openssl",
  "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=relay -addext subjectAltName=IP:127.0.0.1,DNS:relay.example -keyout -".split(
    " ",
  ),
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
    async onData(stream, { secure, user, envelope, hostNameAppearsAs }, done) {
      seen.mails.push({
        secure,
        user,
        hello: hostNameAppearsAs,
        to: envelope.rcptTo.map(({ address }) => address),
        raw: await text(stream),
      });
      done();
    },
    ...options,
  }).on("error", () => {});
  const server = relay.listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => new Promise((resolve) => relay.close(resolve)));
  const { port } = server.address();
  const url = `${options.secure ? "smtps" : "smtp"}://shop:${encodeURIComponent(password)}@127.0.0.1:${port}`;
  return {
    seen,
    relay,
    port,
    ...adapterForTest({ type: "smtp", url, requireTls: true, ca: CERTIFICATE, ...settings }),
  };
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

const keyByKey = (port, settings, clock?) =>
  adapterForTest({ type: "smtp", host: "127.0.0.1", port, user: "shop", ...settings }, clock);

test.each([
  [{}, { tls: "starttls", ca: CERTIFICATE, servername: "relay.example" }, true],
  [{ secure: true }, { tls: "implicit", ca: CERTIFICATE }, true],
  [{ allowInsecureAuth: true }, { tls: "none" }, false],
])("a relay with %j is reached key by key, under our own name", async (options, settings, secure) => {
  const { seen, port } = await relayForTest(options);
  const { send } = keyByKey(port, { password: PASSWORD, helloName: "app.example.com", ...settings });
  expect((await send()).outcome).toBe("accepted");
  expect(seen.mails).toMatchObject([{ secure, user: "shop", hello: "app.example.com" }]);
});

test.each([
  ["tls: none", {}, {}],
  ["Set servername", {}, { ca: CERTIFICATE, servername: "other.example" }],
  ["Set servername", { secure: true }, { tls: "implicit", ca: CERTIFICATE, servername: "other.example" }],
  ["does not start with TLS", {}, { tls: "implicit" }],
  ["use smtps:// or tls: implicit", { secure: true }, {}, 1500],
])("a connection that cannot be set up says: %s", async (hint, options, settings, timeoutMs = 60_000) => {
  const { seen, port } = await relayForTest(options);
  const reply = await keyByKey(port, { password: PASSWORD, ...settings }).send({}, { timeoutMs });
  expect(reply).toMatchObject({ outcome: "unavailable", body: expect.stringContaining(hint) });
  expect(seen.logins).toBe(0);
});

async function oauthRelayForTest(oauth2) {
  const state = { grants: [], valid: "", status: 200 };
  const tokenServer = await httpServerForTest(async (request, response) => {
    const serial = state.grants.push(Object.fromEntries(new URLSearchParams(await text(request))));
    state.valid = `access-token-${serial}`;
    const tokens = { access_token: state.valid, refresh_token: `refresh-${serial}`, expires_in: 3600 };
    response.writeHead(state.status).end(JSON.stringify(state.status === 200 ? tokens : { error: "invalid_client" }));
  });
  const { relay, port } = await relayForTest({
    authMethods: ["XOAUTH2"],
    onAuth: ({ username, accessToken }, _, done) =>
      done(accessToken === state.valid ? null : refusal(`535 5.7.3 Bad token ${accessToken}`), { user: username }),
  });
  const clock = new FakeClock();
  const settings = { ca: CERTIFICATE, oauth2: { tokenUrl: `${tokenServer}/token`, clientId: "ledger", ...oauth2 } };
  const { send } = keyByKey(port, settings, clock);
  async function sendAnew() {
    for (const connection of relay.connections) connection.close();
    await expect.poll(() => relay.connections.size).toBe(0);
    return send();
  }
  return { state, clock, send, sendAnew };
}

test("XOAUTH2 shares one token among connections, and gets another when it ends or is refused", async () => {
  const { state, clock, send, sendAnew } = await oauthRelayForTest({ clientSecret: "s&cret", scope: "smtp" });
  const replies = await Promise.all([send(), send(), send()]);
  expect(replies.map(({ outcome }) => outcome)).toEqual(["accepted", "accepted", "accepted"]);
  expect(state.grants).toEqual([
    { grant_type: "client_credentials", client_id: "ledger", client_secret: "s&cret", scope: "smtp" },
  ]);
  clock.advance(HOUR);
  expect([(await sendAnew()).outcome, state.grants.length]).toEqual(["accepted", 2]);
  state.valid = "revoked";
  expect([(await sendAnew()).outcome, state.grants.length]).toEqual(["accepted", 3]);
});

test("a refresh token is replaced by the one that comes back", async () => {
  const { state, clock, sendAnew } = await oauthRelayForTest({ refreshToken: "refresh-0" });
  for (let turn = 0; turn < 2; turn++, clock.advance(HOUR)) expect((await sendAnew()).outcome).toBe("accepted");
  expect(state.grants.map(({ grant_type, refresh_token }) => [grant_type, refresh_token])).toEqual([
    ["refresh_token", "refresh-0"],
    ["refresh_token", "refresh-1"],
  ]);
});

test.each([
  [401, "auth"],
  [503, "unavailable"],
])("a token server that answers %i leaves the mail %s", async (status, outcome) => {
  const { state, send } = await oauthRelayForTest({ clientSecret: "secret" });
  state.status = status;
  expect(await send()).toMatchObject({ outcome, body: expect.stringContaining(`${status}, invalid_client`) });
});
