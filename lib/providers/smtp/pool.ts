import type SMTPConnection from "nodemailer/lib/smtp-connection";
import { HOUR, SECOND } from "@/lib/base/clock";
import type { SettingsOf } from "@/lib/settings/providers";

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

export function credentialsOf(url: string): { user: string; pass: string } | null {
  const { username, password } = new URL(url);
  return username ? { user: decodeURIComponent(username), pass: decodeURIComponent(password) } : null;
}

function optionsOf({ url, requireTls, ca }: SettingsOf<"smtp">): SMTPConnection.Options {
  const { protocol, hostname, port, username } = new URL(url);
  const host = hostname.replace(/^\[|\]$/g, "");
  const secure = protocol === "smtps:";
  const isLocal = host === "localhost" || host === "::1" || /^127(\.\d+){3}$/.test(host);
  return {
    host,
    port: Number(port) || (secure ? 465 : 587),
    secure,
    // A password never crosses a network in the clear unless the settings say so.
    requireTLS: requireTls ?? (username !== "" && !isLocal),
    tls: { ca },
    // Our own deadline ends every wait.
    socketTimeout: HOUR,
    socketCloseTimeout: 0,
  };
}

/** Signed-in connections. nodemailer's own pool hides whether a failed mail had left, and queues it again. */
export class SmtpPool {
  readonly #idle = new Map<Session, NodeJS.Timeout>();
  readonly #open = new Set<SMTPConnection>();
  readonly #settings: SettingsOf<"smtp">;

  constructor(settings: SettingsOf<"smtp">) {
    this.#settings = settings;
  }

  async take(signal: AbortSignal): Promise<Session> {
    for (const [session, timer] of this.#idle) {
      clearTimeout(timer);
      this.#idle.delete(session);
      if (!session.connection.destroyed) return session;
    }
    return { connection: await this.#connect(signal), uses: 0 };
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

  async #connect(signal: AbortSignal): Promise<SMTPConnection> {
    const { default: Connection } = await import("nodemailer/lib/smtp-connection");
    const connection = new Connection(optionsOf(this.#settings));
    this.#open.add(connection);
    // An error on an idle connection concerns no mail. The connection ends, and is not taken again.
    connection.on("error", () => {}).once("end", () => this.#open.delete(connection));
    await during(connection, signal, (done) => connection.connect(done));
    const credentials = credentialsOf(this.#settings.url);
    if (credentials) await during(connection, signal, (done) => connection.login(credentials, done));
    return connection;
  }
}
