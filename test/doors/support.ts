import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { listenForSmtp } from "@/cli/smtp/server";
import { farEndForTest } from "@/test/support/far-end";
import { API_KEY, worldForTest } from "@/test/support/world";

export const [ANN, BOB, CYD, DIA] = ["ann", "bob", "cyd", "dia"].map((name) => `${name}@example.com`);

/** An app with its own sender and streams, and a stream with a cap. */
export const SHOP = {
  apps: { shop: { from: "Shop <no-reply@shop.example>", senders: ["@shop.example"], streams: ["shipment", "codes"] } },
  streams: { codes: { perRecipient: { max: 2, per: "1h" } }, news: {} },
};

export const shopKey = async (world) =>
  (await world.post("/api-keys", { name: "Shop", scopes: ["send"], app: "shop" })).body.key;

/** A world whose provider is a real SMTP server. */
export async function relayedWorld({ settings = {}, ...options } = {}) {
  const farEnd = await farEndForTest();
  const world = await worldForTest({
    fakes: { main: { type: "smtp" } },
    settings: { providers: { main: { url: farEnd.url } }, ...settings },
    ...options,
  });
  return {
    ...world,
    /** Sends what waits, and gives what has reached the far end since the last call. */
    async arrivals() {
      await world.dispatch();
      return farEnd.mails.splice(0);
    },
  };
}

/** Opens SMTP intake on a world whose settings have `smtp`. */
export async function withSmtp(world, settings = {}) {
  const listener = await listenForSmtp(world.runtime, { ...world.ctx.settings.smtp, ...settings, port: 0 });
  onTestFinished(() => listener.drain(0));
  return { ...world, ...listener };
}

export const smtpWorld = async ({ settings = {}, ...options } = {}) =>
  withSmtp(await relayedWorld({ settings: { smtp: {}, ...settings }, ...options }));

/** A client that says just what it is told to. Each call gives the reply's last line, or "closed". */
export async function dial(port) {
  const socket = connect(port, "127.0.0.1").setNoDelay();
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  const heard = [];
  async function hear() {
    const { value = "closed" } = await lines.next().catch(() => ({}));
    heard.push(value);
    return value[3] === "-" ? hear() : value;
  }
  function say(line) {
    socket.write(`${line}\r\n`, "latin1");
    return hear();
  }
  const client = {
    socket,
    heard,
    hear,
    say,
    greeting: await hear(),
    async signIn(user = "shipment", password = API_KEY) {
      await say("EHLO client.test");
      return say(`AUTH PLAIN ${btoa(`\0${user}\0${password}`)}`);
    },
    async begin(to = [ANN], from = "shop@example.com") {
      await say(`MAIL FROM:<${from}>`);
      for (const address of to) await say(`RCPT TO:<${address}>`);
      return say("DATA");
    },
    /** Each character of `mail` is one byte. */
    async send(mail, to?, from?) {
      await client.begin(to, from);
      return say(`${mail.replace(/\r?\n/g, "\r\n").replace(/^\./gm, "..")}\r\n.`);
    },
  };
  return client;
}

export async function signedIn(port, user?, password?) {
  const client = await dial(port);
  const reply = await client.signIn(user, password);
  if (!reply.startsWith("235")) throw new Error(reply);
  return client;
}

export const mailWith = (headers = "", body = "Hello") =>
  `From: shop@example.com\nTo: ${ANN}\nSubject: Hi\n${headers && `${headers}\n`}\n${body}`;

export const addressesIn = (list = []) => list.map(({ address }) => address);

export const valuesOf = ({ headers }, name) => headers.filter(({ key }) => key === name).map(({ value }) => value);

export const people = (count, prefix = "p") =>
  Array.from({ length: count }, (_, index) => `${prefix}${`${index}`.padStart(4, "0")}@example.com`);

/** A mail with one more part, whose headers are given. */
export const withPart = (headers, content = "YWJj") =>
  mailWith(
    "Content-Type: multipart/mixed; boundary=b",
    `--b\n\nHello\n--b\n${headers}\nContent-Transfer-Encoding: base64\n\n${content}\n--b--`,
  );

export const idIn = (reply) => /^250 2\.0\.0 Queued as ([\da-f-]{36})$/.exec(reply)?.[1] ?? reply;
