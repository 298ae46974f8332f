import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test } from "vitest";
import { FakeClock, HOUR } from "@/lib/base/clock";
import { ANN, adapterForTest, FULL_MAIL, httpServerForTest } from "@/test/support/provider";
import { worldForTest } from "@/test/support/world";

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
  expect(await provider.diagnose(FULL_MAIL.from)).toMatchObject([{ fix: expect.stringMatching(/password.*holds #/) }]);
});

const [FROM, HELP] = ["<no-reply@example.com>", "help@example.com"];

const REPUTATION = "The mail server [192.0.2.1] has been temporarily rate limited due to IP reputation";

// In the words of Postfix, Exim, Sendmail, Microsoft 365, Google and SES, and of the common greylisting services.
test.each([
  ["onConnect", "554 No SMTP service here", "account", "provider"],
  ["onConnect", "421 Too many connections", "throttled", "provider"],
  ["onMailFrom", "550 5.1.1 User unknown", "account", "sender"],
  ["onMailFrom", "451 4.7.1 Try again later", "unavailable", "provider"],
  ["onMailFrom", "550 5.7.1 Invalid credentials for relay [192.0.2.1]", "account", "provider"],
  [
    "onMailFrom",
    "550 5.7.0 Mail relay denied. Invalid credentials for relay for one of the domains in: example.com",
    "account",
    "sender",
  ],
  ["onMailFrom", "550 5.7.57 Client not authenticated to send mail", "auth", "provider"],
  ["onMailFrom", "550 5.7.1 Daily SMTP relay limit exceeded for user", "account", "provider"],
  ["onMailFrom", "550 5.2.252 Sender throttled due to continuous send as denied errors", "account", "sender"],
  ["onMailFrom", "550 5.2.251 Sender throttled due to continuous mailbox full errors", "account", "provider"],
  ["onRcptTo", "550 5.1.1 User unknown", "invalid_recipient", "recipient"],
  ["onRcptTo", "550 5.1.1 <Ann@Example.com>: User unknown. Contact desk@example.com", "invalid_recipient", "recipient"],
  ["onRcptTo", `550 5.1.1 ${FROM}: User unknown`, "account", "sender"],
  ["onRcptTo", "550 5.1.1 <other@example.net>: User unknown", "refused", "message"],
  ["onRcptTo", "550 5.1.8 Sender address rejected: Domain not found", "account", "sender"],
  ["onRcptTo", `553 5.7.1 ${FROM}: Sender address rejected: not owned by user shop`, "account", "sender"],
  ["onRcptTo", "550 Sender verify failed", "account", "sender"],
  ["onRcptTo", `450 4.1.8 ${FROM}: Sender address rejected: Domain not found`, "unavailable", "sender"],
  ["onRcptTo", `554 5.7.1 <${ANN}>: Relay access denied`, "account", "provider"],
  ["onRcptTo", `454 4.7.1 <${ANN}>: Relay access denied`, "unavailable", "provider"],
  ["onRcptTo", "554 5.7.1 <unknown[192.0.2.1]>: Client host rejected: Access denied", "account", "provider"],
  ["onRcptTo", "550 5.7.1 Recipient address rejected: blocked", "refused", "message"],
  ["onRcptTo", "552 5.2.2 Mailbox full", "refused", "message"],
  ["onRcptTo", "501 5.1.3 Bad recipient address syntax", "invalid_request", "message"],
  ["onRcptTo", "550 5.2.1 Account suspended", "refused", "message"],
  ["onRcptTo", "550 5.7.1 Recipient address not verified", "refused", "message"],
  ["onRcptTo", "452 4.2.2 Daily mail quota exceeded", "deferred", "recipient"],
  ["onRcptTo", `450 4.7.1 <${ANN}>: Recipient address rejected: Service unavailable`, "deferred", "recipient"],
  ["onRcptTo", `450 4.1.1 <${ANN}>: Recipient address rejected: unverified address`, "deferred", "recipient"],
  ["onRcptTo", "450 4.2.0 Greylisted", "deferred", "recipient"],
  ["onRcptTo", "450 4.1.2 <rate@example.com>: Recipient address rejected: Domain not found", "deferred", "recipient"],
  ["onRcptTo", "451 4.7.1 Greylisted, try again in 300 seconds", "deferred", "recipient", 300_000],
  ["onRcptTo", "451 4.7.1 Greylisting in action, please come back in 00:04:59", "deferred", "recipient", 299_000],
  ["onRcptTo", "450 Try again after 5 minutes", "deferred", "recipient", 300_000],
  ["onRcptTo", "450 4.2.1 The user you are trying to contact is receiving mail too quickly", "deferred", "recipient"],
  ["onRcptTo", "450 4.2.1 Peak SMTP relay limit exceeded for customer", "throttled", "provider"],
  ["onRcptTo", "450 4.7.1 Error: too much mail from 192.0.2.1", "throttled", "provider"],
  ["onRcptTo", `451 4.3.0 <${ANN}>: Temporary lookup failure`, "unavailable", "provider"],
  ["onRcptTo", "451 Temporary local problem - please try later", "unavailable", "provider"],
  ["onRcptTo", "421 4.7.0 Greylisted, closing connection", "unavailable", "provider"],
  ["onRcptTo", `451 4.7.650 ${REPUTATION}`, "deferred", "recipient"],
  ["onMailFrom", `451 4.7.650 ${REPUTATION}`, "throttled", "provider"],
  ["onData", "421 4.7.28 Our system has detected an unusual rate of unsolicited mail", "deferred", "recipient"],
  ["onRcptTo", "421 4.7.0 [TSS04] Messages from 192.0.2.1 temporarily deferred", "deferred", "recipient"],
  ["onRcptTo", "450 4.7.1 Sending rate exceeded for example.com", "throttled", "provider"],
  ["onData", "550 5.4.6 Unusual sending activity detected. Please try after sometime.", "account", "provider"],
  ["onRcptTo", "554 5.1.8 Email Outgoing Blocked.", "account", "provider"],
  ["onData", "550 5.4.6 Routing loop detected", "refused", "message"],
  ["onData", "451 4.7.1 Try again later", "deferred", "recipient"],
  ["onData", "451 4.7.1 Service unavailable - try again later", "unavailable", "provider"],
  ["onData", "432 4.3.2 Concurrent connections limit exceeded", "throttled", "provider"],
  ["onData", "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException", "account", "provider"],
  ["onData", "554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException", "account", "provider"],
  [
    "onData",
    "554 5.2.252 SendAsDenied; shop@example.com not allowed to send as no-reply@example.com",
    "account",
    "sender",
  ],
  ["onData", "550 5.7.60 SMTP; Client does not have permissions to send as this sender", "account", "sender"],
  ["onData", "550 5.4.5 Daily user sending limit exceeded", "account", "provider"],
  ["onData", `554 Invalid email address ${HELP}`, "invalid_request", "message"],
  [
    "onData",
    `554 Email address is not verified. The following identities failed the check: ${ANN}`,
    "account",
    "message",
  ],
  [
    "onData",
    `554 Email address is not verified. The following identities failed the check: ${FROM}`,
    "account",
    "sender",
  ],
])("at %s, %s is %s for the %s", async (stage, reply, outcome, scope, waitMs = null) => {
  const { send } = await relayForTest({
    async [stage](...given) {
      if (stage === "onData") await text(given[0]);
      given.at(-1)(refusal(reply));
    },
  });
  expect(await send({ replyTo: `Help <${HELP}>` })).toMatchObject({ outcome, scope, waitMs, body: reply });
});

/** A relay that tells the domains in `slow` to wait, and the outcomes of mail to several domains in turn. */
async function slowRelayForTest(reply, slow) {
  const { send } = await relayForTest({
    onRcptTo: ({ address }, _, done) => done(slow.includes(address.split("@")[1]) ? refusal(reply) : undefined),
  });
  return async (...domains) => {
    const outcomes = [];
    for (const domain of domains) outcomes.push((await send({ to: `ann@${domain}` })).outcome);
    return outcomes;
  };
}

test("a wait that names the recipient's domain is about that domain", async () => {
  const outcomes = await slowRelayForTest("451 4.7.1 Rate limit for A.example. Try later", ["a.example"]);
  expect(await outcomes("a.example")).toEqual(["deferred"]);
});

test("a wait that follows some domains is about them, until it meets one more", async () => {
  const slow = ["a.example", "b.example"];
  const outcomes = await slowRelayForTest("451 4.7.1 Rate limited", slow);
  expect(await outcomes("a.example", "b.example", "c.example")).toEqual(["throttled", "throttled", "accepted"]);
  expect(await outcomes("a.example", "b.example")).toEqual(["deferred", "deferred"]);
  slow.push("c.example");
  expect(await outcomes("c.example", "a.example", "c.example")).toEqual(Array(3).fill("throttled"));
});

test.each([
  ["451 4.7.1 Rate limited", "deferred"],
  ["451 4.7.1 Rate limited, try again in 60 seconds", "throttled"],
  ["451 4.3.0 Temporary lookup failure", "unavailable"],
])("through a backlog for one domain, %s is %s in the end", async (reply, outcome) => {
  const outcomes = await slowRelayForTest(reply, ["a.example"]);
  expect((await outcomes(...Array(10).fill("a.example"))).at(-1)).toBe(outcome);
});

test.each([`451 4.7.650 ${REPUTATION}`, "451 4.7.1 Rate limited"])(
  "a backlog for a domain that gets %s does not stop mail to another",
  async (reply) => {
    const { seen, port } = await relayForTest({
      authOptional: true,
      onRcptTo: ({ address }, _, done) => done(address.endsWith("@example.com") ? refusal(reply) : undefined),
    });
    const providers = { main: { url: `smtp://127.0.0.1:${port}`, tls: "none" } };
    const world = await worldForTest({ fakes: { main: { type: "smtp" } }, settings: { providers } });
    await world.sendMany(40);
    await world.send("bo@example.org");
    await world.drain(5000);
    expect(seen.mails.map(({ to }) => to)).toEqual([["bo@example.org"]]);
    expect(await world.states()).toEqual({ accepted: 1, pending_delivery: 40 });
  },
);

test.each([
  ["onMailFrom", "421 too many messages in this connection"],
  ["onMailFrom", "421 4.7.0 Closing"],
  ["onRcptTo", "452 4.5.3 Maximum number of messages per session exceeded"],
  ["onMailFrom", null],
])("a connection that is ended at %s with %s is replaced, and each mail goes once", async (stage, reply) => {
  const { seen, relay, send } = await relayForTest({
    [stage](_, { transaction }, done) {
      if (transaction <= 2) done();
      else if (reply) done(refusal(reply));
      else for (const connection of relay.connections) connection._socket.destroy();
    },
  });
  for (let turn = 0; turn < 5; turn++) expect((await send()).outcome).toBe("accepted");
  expect([seen.mails.length, seen.logins]).toEqual([5, 3]);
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
  return { state, clock, send, sendAnew, written: { url: `smtp://shop@127.0.0.1:${port}`, ...settings } };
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

test("the newest refresh token outlasts a restart, sealed, until the settings give another", async () => {
  const { state, written } = await oauthRelayForTest({ refreshToken: "refresh-0" });
  const world = await worldForTest({ fakes: { main: { type: "smtp" } } });
  for (const refreshToken of ["refresh-0", "refresh-0", "another", "another"]) {
    const main = { ...written, oauth2: { ...written.oauth2, refreshToken } };
    const { dispatcher } = await world.openProcess({ providers: { main } });
    await world.send(ANN);
    await dispatcher.pass(world.limits());
  }
  expect(await world.states()).toEqual({ accepted: 4 });
  expect(state.grants.map(({ refresh_token }) => refresh_token)).toEqual([
    "refresh-0",
    "refresh-1",
    "another",
    "refresh-3",
  ]);
  expect(await world.rows("select from refresh_tokens where position('refresh-' in token) = 0")).toHaveLength(2);
});

test.each([
  [401, "auth"],
  [503, "unavailable"],
])("a token server that answers %i leaves the mail %s", async (status, outcome) => {
  const { state, send } = await oauthRelayForTest({ clientSecret: "secret" });
  state.status = status;
  expect(await send()).toMatchObject({ outcome, body: expect.stringContaining(`${status}, invalid_client`) });
});
