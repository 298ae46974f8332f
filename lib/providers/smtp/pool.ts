import type SMTPConnection from "nodemailer/lib/smtp-connection";
import { HOUR, SECOND } from "@/lib/base/clock";
import type { Relay } from "@/lib/settings/smtp";
import type { AccessTokens } from "./oauth2";

const IDLE_MS = 5 * SECOND;
/** Relays end a session after some number of mails, and few allow less than this. */
const MOST_USES = 100;

export interface Session {
  connection: SMTPConnection;
  uses: number;
}

/** One command on a connection. nodemailer reports a failure to the callback or as an event, depending on its stage. */
export function during<T>(
  connection: SMTPConnection,
  signal: AbortSignal,
  start: (done: (error?: Error | null, result?: T) => void) => void,
): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const abort = (): void => done(signal.reason);
    function done(error?: Error | null, result?: T): void {
      connection.off("error", done);
      signal.removeEventListener("abort", abort);
      if (error) {
        connection.close();
        reject(error);
      } else resolve(result);
    }
    if (signal.aborted) return abort();
    connection.on("error", done);
    signal.addEventListener("abort", abort);
    start(done);
  });
}

function optionsOf({ host, port, tls, ca, servername, helloName }: Relay): SMTPConnection.Options {
  return {
    host,
    port,
    name: helloName,
    secure: tls === "implicit",
    requireTLS: tls === "starttls",
    ignoreTLS: tls === "none",
    tls: { ca, ...(servername && { servername }) },
    // Our own deadline ends every wait.
    socketTimeout: HOUR,
    socketCloseTimeout: 0,
  };
}

/** What most likely lies behind a connection that could not be set up. */
function likelyCause({ message }: Error, connection: SMTPConnection, { tls }: Relay): string | null {
  if (/wrong version number|packet length too long/i.test(message) && tls === "implicit")
    return "This port does not start with TLS. Use smtp://, or tls: starttls.";
  if (/altnames|does not match/i.test(message)) return "Set servername to the name on the relay's certificate.";
  if (/self.signed|unable to (verify|get)/i.test(message))
    return "Give the relay's certificate as ca, or set tls: none for a relay on this machine.";
  const wasNeverGreeted = connection.stage === "connected" && !connection.lastServerResponse;
  return wasNeverGreeted && tls !== "implicit"
    ? "The relay sent no greeting. If this port starts with TLS, as 465 does, use smtps:// or tls: implicit."
    : null;
}

/** Signed-in connections. nodemailer's own pool hides whether a failed mail had left, and queues it again. */
export class SmtpPool {
  readonly #idle = new Map<Session, NodeJS.Timeout>();
  readonly #open = new Set<SMTPConnection>();
  readonly #relay: Relay;
  readonly #tokens: AccessTokens | undefined;

  constructor(relay: Relay, tokens?: AccessTokens) {
    this.#relay = relay;
    this.#tokens = tokens;
  }

  async take(signal: AbortSignal): Promise<Session> {
    for (const [session, timer] of this.#idle) {
      clearTimeout(timer);
      this.#idle.delete(session);
      if (!session.connection.destroyed) return session;
    }
    return this.open(signal);
  }

  /** Only for a session whose last command succeeded. `during` has closed any other. */
  release(session: Session): void {
    const quit = (): void => {
      this.#idle.delete(session);
      if (!session.connection.destroyed) session.connection.quit();
    };
    if (++session.uses >= MOST_USES) quit();
    else this.#idle.set(session, setTimeout(quit, IDLE_MS).unref());
  }

  close(): void {
    for (const timer of this.#idle.values()) clearTimeout(timer);
    for (const connection of this.#open) connection.close();
    this.#idle.clear();
  }

  /** A session that has carried nothing yet. */
  async open(signal: AbortSignal): Promise<Session> {
    const { default: Connection } = await import("nodemailer/lib/smtp-connection");
    const connection = new Connection(optionsOf(this.#relay));
    this.#open.add(connection);
    // An error on an idle connection concerns no mail. The connection ends, and is not taken again.
    connection.on("error", () => {}).once("end", () => this.#open.delete(connection));
    await during(connection, signal, (done) => connection.connect(done)).catch((error: Error) => {
      const cause = likelyCause(error, connection, this.#relay);
      throw cause ? new Error(`${error.message.trim()}. ${cause}`) : error;
    });
    if (this.#relay.user) await during(connection, signal, (done) => void this.#signIn(connection, done).catch(done));
    return { connection, uses: 0 };
  }

  async #signIn(connection: SMTPConnection, done: (error?: Error | null) => void, mayRenew = true): Promise<void> {
    const { user, password } = this.#relay;
    const tokens = this.#tokens;
    if (!tokens) return connection.login({ user, pass: password }, done);
    const accessToken = await tokens.get();
    const { default: XOAuth2 } = await import("nodemailer/lib/xoauth2");
    connection.login({ user, oauth2: new XOAuth2({ user, accessToken }) }, (error) => {
      if (error) tokens.expire(accessToken);
      // A token can be revoked before its time. Only a new one's refusal says that the credentials are wrong.
      if (error?.code === "EAUTH" && mayRenew) this.#signIn(connection, done, false).catch(done);
      else done(error);
    });
  }
}
