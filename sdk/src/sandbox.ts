import { SendledgerError } from "./error";
import { type CallOptions, pause, segment, type Transport } from "./transport";
import type { InboxEntry, InboxMail, InboxQuery, Page } from "./types";

export interface WantedMail {
  to: string;
  /** Text that its subject holds, or a pattern that it matches. */
  subject?: string | RegExp;
  /** An earlier mail to this address, for a test that waits for the next. */
  after?: Pick<InboxEntry, "id">;
  /** Default: 10,000. */
  timeoutMs?: number;
}

const LOOK_EVERY_MS = 100;

function newestWanted(items: readonly InboxEntry[], { subject = "", after }: WantedMail): InboxEntry | undefined {
  const seen = items.findIndex(({ id }) => id === after?.id);
  return items
    .slice(0, seen < 0 ? undefined : seen)
    .find((item) => (typeof subject === "string" ? item.subject.includes(subject) : item.subject.search(subject) >= 0));
}

/** The mail that reached the sandbox provider, for an app's tests. It needs the `admin` scope. */
export class Sandbox {
  readonly #call: Transport;

  constructor(call: Transport) {
    this.#call = call;
  }

  /** Newest first. */
  async list(query?: InboxQuery, options?: CallOptions): Promise<Page<InboxEntry>> {
    return this.#call("GET", "/sandbox/inbox", { ...options, query });
  }

  async get(id: string, options?: CallOptions): Promise<InboxMail> {
    return this.#call("GET", `/sandbox/inbox/${segment(id)}`, { ...options });
  }

  /** Empties the inbox, or takes out one address's mail. */
  async clear(query?: { to?: string }, options?: CallOptions): Promise<void> {
    await this.#call("DELETE", "/sandbox/inbox", { ...options, query });
  }

  /** Gives the newest mail to an address, as soon as there is one. Throws `not_found` if none comes in time. */
  async waitFor(wanted: WantedMail, options?: CallOptions): Promise<InboxMail> {
    const { to, timeoutMs = 10_000 } = wanted;
    if (!to) throw new TypeError("to must be the address whose mail is awaited.");
    for (const giveUpAt = Date.now() + timeoutMs; ; await pause(LOOK_EVERY_MS, options?.signal)) {
      const { items } = await this.list({ to, limit: 500 }, options);
      const found = newestWanted(items, wanted);
      if (found) return this.get(found.id, options);
      if (Date.now() >= giveUpAt)
        throw new SendledgerError(
          `No such mail reached the sandbox within ${timeoutMs} ms. Other mails to that address: ${items.length}. The Messages page shows mail that was not sent.`,
          { code: "not_found" },
        );
    }
  }
}
