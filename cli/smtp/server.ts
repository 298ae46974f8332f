import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { createSecureContext } from "node:tls";
import { SMTPServer, type SMTPServerOptions, type SMTPServerSession } from "smtp-server";
import { parseAddress } from "@/lib/base/address";
import { SECOND } from "@/lib/base/clock";
import { isProblem, rootCause, SettingsError } from "@/lib/base/errors";
import { MOST_RECIPIENTS } from "@/lib/intake/messages/recipients";
import type { Runtime } from "@/lib/runtime/runtime";
import type { SmtpIntake } from "@/lib/settings/smtp-intake";
import { MOST_BYTES, Receiver } from "./receive";
import { Refusal, refusalOf } from "./replies";
import { admit, type Login, submit } from "./submit";

const MOST_FAILED_SIGN_INS = 3;
const SIGN_IN_WITHIN_MS = 30 * SECOND;
/** Some clients report a failure unless their QUIT is answered, even after a 250. */
const TIME_TO_QUIT_MS = 500;
const STOPPING = "Sendledger is stopping. Connect again.";

export interface SmtpListener {
  port: number;
  /** Takes no more mail, and lets what has begun finish for up to `withinMs`. */
  drain(withinMs: number): Promise<void>;
}

interface Client {
  login?: Login;
  failedSignIns: number;
  signInTimer: NodeJS.Timeout;
}

function certificateOf({ tls }: SmtpIntake): SMTPServerOptions {
  // Left on, STARTTLS would use the library's own certificate, whose key is public.
  if (!tls) return { disabledCommands: ["STARTTLS"] };
  try {
    const pair = { cert: readFileSync(tls.cert), key: readFileSync(tls.key) };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new SettingsError(`smtp.tls must name a certificate and its key, in PEM: ${rootCause(error).message}`);
  }
}

/** Takes mail by SMTP from clients that sign in, and from nobody else. */
export async function listenForSmtp({ ctx, unlessSilent }: Runtime, settings: SmtpIntake): Promise<SmtpListener> {
  const { host, port, allowPlain, maxConnections, idleTimeout } = settings;
  const clients = new WeakMap<SMTPServerSession, Client>();
  const receiver = new Receiver();
  let isStopping = false;

  function hangUp(session: SMTPServerSession, why: string): void {
    for (const connection of server.connections) if (connection.session === session) connection.send(421, why);
  }

  async function signIn(session: SMTPServerSession, login: Login): Promise<void> {
    const client = clients.get(session);
    if (!client || (!session.secure && !allowPlain))
      throw new Refusal(
        "538 5.7.11",
        "Signing in needs STARTTLS here. Set smtp.tls, or smtp.allowPlain on a private network.",
      );
    try {
      await unlessSilent(admit(ctx, login));
    } catch (error) {
      if (!isProblem(error) || error.code === "database_unavailable") throw error;
      ctx.log.warn({ client: session.remoteAddress, code: error.code }, "smtp sign-in refused");
      const isLast = ++client.failedSignIns >= MOST_FAILED_SIGN_INS;
      throw isLast ? new Refusal("421 4.7.0", "Too many failed sign-ins.") : new Refusal("535 5.7.8", error.message);
    }
    clearTimeout(client.signInTimer);
    client.login = login;
  }

  function take(session: SMTPServerSession, raw: Buffer): Promise<string> {
    const { mailFrom, rcptTo } = session.envelope;
    const login = clients.get(session)?.login;
    if (!login) throw new Refusal("530 5.7.0", "Sign in first.");
    const recipients = rcptTo.flatMap(({ address }) => parseAddress(address) ?? []);
    return unlessSilent(submit(ctx, login, { sender: mailFrom ? mailFrom.address : "", recipients, raw }));
  }

  const server = new SMTPServer({
    ...certificateOf(settings),
    banner: "Sendledger",
    authMethods: ["PLAIN", "LOGIN"],
    authRequiredMessage: "5.7.0 Sign in first: the user is a stream's name, and the password an API key.",
    allowInsecureAuth: allowPlain,
    disableReverseLookup: true,
    size: MOST_BYTES,
    maxRecipients: MOST_RECIPIENTS,
    maxClients: maxConnections,
    socketTimeout: idleTimeout,
    onConnect(session, done) {
      const signInTimer = setTimeout(hangUp, SIGN_IN_WITHIN_MS, session, "4.7.0 No sign-in in time.").unref();
      clients.set(session, { failedSignIns: 0, signInTimer });
      done();
    },
    onClose: (session) => clearTimeout(clients.get(session)?.signInTimer),
    onAuth({ username, password }, session, done) {
      signIn(session, { stream: username ?? "", key: password ?? "" }).then(
        () => done(null, { user: true }),
        (error) => done(refusalOf(error, ctx.log)),
      );
    },
    onMailFrom: (_, __, done) => done(isStopping ? new Refusal("421 4.3.2", STOPPING) : null),
    onRcptTo: ({ address }, _, done) =>
      done(parseAddress(address) ? null : new Refusal("553 5.1.3", "This is no address that providers carry.")),
    onData(stream, session, done) {
      receiver
        .receive(stream, (raw) => take(session, raw))
        .then(
          (id) => done(null, `2.0.0 Queued as ${id}`),
          // A client that left in the middle of its mail is owed no reply, and is no fault of ours.
          (error) => stream.readableEnded && done(refusalOf(error, ctx.log)),
        );
    },
  });
  server.on("error", (error) => ctx.log.debug({ error }, "smtp connection failed"));

  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new SettingsError(
      `SMTP intake cannot listen on port ${port} of ${host} (${rootCause(error).code}). Set another smtp.port or smtp.host.`,
    );
  });

  // The library's own `close` would refuse the RCPT and DATA of a mail that has begun.
  async function drain(withinMs: number): Promise<void> {
    isStopping = true;
    const giveUpAt = performance.now() + withinMs;
    let idle: SMTPServerSession[] = [];
    const closingIdle = setInterval(() => {
      const sessions = [...server.connections].map(({ session }) => session);
      for (const session of performance.now() > giveUpAt ? sessions : idle) hangUp(session, `4.3.2 ${STOPPING}`);
      idle = sessions.filter(({ envelope }) => !envelope?.mailFrom);
    }, TIME_TO_QUIT_MS);
    await new Promise((resolve) => server.server.close(resolve));
    clearInterval(closingIdle);
  }

  const bound = (server.server.address() as AddressInfo).port;
  ctx.log.info({ host, port: bound }, "smtp intake started");
  return { port: bound, drain };
}
