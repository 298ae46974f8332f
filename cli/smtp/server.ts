import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { SMTPServer, type SMTPServerOptions, type SMTPServerSession } from "smtp-server";
import { parseAddress } from "@/lib/base/address";
import { SECOND } from "@/lib/base/clock";
import { isProblem, rootCause, SettingsError } from "@/lib/base/errors";
import { ClientLeft } from "@/lib/intake/mime/presence";
import type { Dependent } from "@/lib/runtime/reloader";
import type { Runtime } from "@/lib/runtime/runtime";
import type { SmtpIntake } from "@/lib/settings/smtp-intake";
import { type Connection, isPresent, offerAuthOnlyOverTls } from "./connection";
import { MOST_IN_ENVELOPE, wholeEnvelope } from "./envelope";
import { readTuning } from "./options";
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
  tlsPort: number | undefined;
  /** Takes no more mail, and lets what has begun finish for up to `withinMs`. */
  drain(withinMs: number): Promise<void>;
  /** Takes up new settings and a renewed certificate, and drops no connection. */
  reload: Dependent;
}

interface Client {
  connection: Connection;
  login?: Login;
  failedSignIns: number;
  signInTimer: NodeJS.Timeout;
}

/** Takes mail by SMTP from clients that sign in, and from nobody else. */
export async function listenForSmtp(runtime: Runtime, settings: SmtpIntake): Promise<SmtpListener> {
  const { host, port, tlsPort } = settings;
  const { unlessSilent } = runtime;
  const { log } = runtime.ctx;
  let tuning = readTuning(settings);
  const servers: SMTPServer[] = [];
  const connections = new Set<Connection>();
  const clients = new WeakMap<SMTPServerSession, Client>();
  const receiver = new Receiver();
  let isStopping = false;

  async function signIn(session: SMTPServerSession, login: Login): Promise<void> {
    const client = clients.get(session);
    if (!client || (!session.secure && !tuning.allowPlain))
      throw new Refusal(
        "538 5.7.11",
        "Signing in needs STARTTLS here. Set smtp.tls, or smtp.allowPlain on a private network.",
      );
    try {
      await unlessSilent(admit(runtime.ctx, login));
    } catch (error) {
      if (!isProblem(error) || error.code === "database_unavailable") throw error;
      log.warn({ client: session.remoteAddress, code: error.code }, "smtp sign-in refused");
      const isLast = ++client.failedSignIns >= MOST_FAILED_SIGN_INS;
      throw isLast ? new Refusal("421 4.7.0", "Too many failed sign-ins.") : new Refusal("535 5.7.8", error.message);
    }
    clearTimeout(client.signInTimer);
    client.login = login;
  }

  async function take(session: SMTPServerSession, raw: Buffer): Promise<string> {
    const { login, connection } = clients.get(session) ?? {};
    if (!login || !connection) throw new Refusal("530 5.7.0", "Sign in first.");
    if (!(await isPresent(connection))) throw new ClientLeft();
    return unlessSilent(submit(runtime.ctx, login, { ...wholeEnvelope(session), raw }, () => isPresent(connection)));
  }

  const options: SMTPServerOptions = {
    banner: "Sendledger",
    authMethods: ["PLAIN", "LOGIN"],
    disableReverseLookup: true,
    // Providers do not carry an address whose local part is not ASCII.
    hideSMTPUTF8: true,
    size: MOST_BYTES,
    maxRecipients: MOST_IN_ENVELOPE,
    onConnect(session, done) {
      const connection = [...connections].find((one) => one.session === session);
      if (!connection) return done(new Refusal("421 4.4.2", "The connection is closed."));
      if (!tuning.allowPlain) offerAuthOnlyOverTls(connection);
      const signInTimer = setTimeout(
        () => connection.send(421, "4.7.0 No sign-in in time."),
        SIGN_IN_WITHIN_MS,
      ).unref();
      clients.set(session, { connection, failedSignIns: 0, signInTimer });
      done();
    },
    onClose: (session) => clearTimeout(clients.get(session)?.signInTimer),
    onAuth({ username, password }, session, done) {
      signIn(session, { user: username ?? "", key: password ?? "" }).then(
        () => done(null, { user: true }),
        (error) => done(refusalOf(error, log)),
      );
    },
    onMailFrom(_, session, done) {
      session.error = undefined;
      done(isStopping ? new Refusal("421 4.3.2", STOPPING) : null);
    },
    onRcptTo: ({ address }, _, done) =>
      done(parseAddress(address) ? null : new Refusal("553 5.1.3", "This is no address that providers carry.")),
    onData(stream, session, done) {
      const onStall = (): void => {
        clients.get(session)?.connection.send(421, "4.4.2 The mail has stalled while others wait. Send it again.");
        stream.destroy();
      };
      receiver
        .receive(stream, onStall, (raw) => take(session, raw))
        .then(
          (id) => done(null, `2.0.0 Queued as ${id}`),
          // A client that left in the middle of its mail is owed no reply, and is no fault of ours.
          (error) => stream.readableEnded && done(refusalOf(error, log)),
        );
    },
  };

  async function open(setting: string, wanted: number, more: SMTPServerOptions = {}): Promise<number> {
    const server = new SMTPServer({ ...options, ...tuning.options, ...more });
    // The limit on connections is the process's, whichever port they come by.
    server.connections = connections;
    server.on("error", (error) => log.debug({ error }, "smtp connection failed"));
    await once(server.listen(wanted, host), "listening").catch((error: unknown) => {
      for (const other of servers) other.server.close();
      throw new SettingsError(
        `SMTP intake cannot listen on port ${wanted} of ${host} (${rootCause(error).code}). Set another ${setting} or smtp.host.`,
      );
    });
    servers.push(server);
    return (server.server.address() as AddressInfo).port;
  }

  // The library's own `close` would refuse the RCPT and DATA of a mail that has begun.
  async function drain(withinMs: number): Promise<void> {
    isStopping = true;
    const giveUpAt = performance.now() + withinMs;
    let idle: Connection[] = [];
    const closingIdle = setInterval(() => {
      for (const connection of performance.now() > giveUpAt ? connections : idle)
        connection.send(421, `4.3.2 ${STOPPING}`);
      idle = [...connections].filter(({ session }) => !session.envelope?.mailFrom);
    }, TIME_TO_QUIT_MS);
    await Promise.all(servers.map(({ server }) => new Promise((resolve) => server.close(resolve))));
    clearInterval(closingIdle);
  }

  const reload: Dependent = ({ smtp = settings }) => {
    const next = readTuning(smtp);
    const renewal = { path: "smtp.tls.certificate", from: tuning.certificate, to: next.certificate };
    return {
      changes: renewal.from === renewal.to ? [] : [renewal],
      apply() {
        tuning = next;
        // It lays these over the server's options too, which each connection reads as it goes.
        for (const server of servers) server.updateSecureContext(next.options);
      },
    };
  };

  const ports = {
    port: await open("smtp.port", port),
    // With `needsUpgrade` a client counts as a connection during its handshake too, so a stop need not wait for it.
    tlsPort:
      tlsPort === undefined ? undefined : await open("smtp.tlsPort", tlsPort, { secure: true, needsUpgrade: true }),
  };
  log.info({ host, ...ports }, "smtp intake started");
  return { ...ports, drain, reload };
}
