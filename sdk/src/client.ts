import { Sandbox } from "./sandbox";
import {
  type CallOptions,
  type ClientOptions,
  createTransport,
  type KeyedOptions,
  segment,
  type Transport,
} from "./transport";
import type {
  BatchItem,
  ConfirmedVerification,
  ListedMessage,
  Message,
  MessageDetail,
  MessageQuery,
  NewMessage,
  NewVerification,
  Page,
  Verification,
  VerificationDetail,
  VerificationQuery,
} from "./types";

/** Without a key of the caller's, one call's retries still share one. */
const keyed = (options: KeyedOptions = {}): KeyedOptions => ({
  ...options,
  idempotencyKey: options.idempotencyKey ?? crypto.randomUUID(),
});

class Messages {
  readonly #call: Transport;

  constructor(call: Transport) {
    this.#call = call;
  }

  /** The key names what the mail is about, such as `order-1042:shipped`, and never the attempt. */
  async send(
    { idempotencyKey, ...body }: NewMessage & { idempotencyKey: string },
    options?: CallOptions,
  ): Promise<Message> {
    return this.#call("POST", "/messages", { ...options, idempotencyKey, body });
  }

  /** Up to 1,000. The results are in order, and a bad message fails alone. */
  async sendBatch(messages: (NewMessage & { idempotencyKey: string })[], options?: CallOptions): Promise<BatchItem[]> {
    const { items } = await this.#call<{ items: BatchItem[] }>("POST", "/messages/batch", {
      ...options,
      body: { messages },
    });
    return items;
  }

  async get(id: string, options?: CallOptions): Promise<MessageDetail> {
    return this.#call("GET", `/messages/${segment(id)}`, { ...options });
  }

  /** Needs the `read` scope. */
  async list(query?: MessageQuery, options?: CallOptions): Promise<Page<ListedMessage>> {
    return this.#call("GET", "/messages", { ...options, query });
  }

  /** Cancels a message that has not been sent. This is the one call that is not retried. */
  async close(id: string, options?: CallOptions): Promise<Message> {
    return this.#call("POST", `/messages/${segment(id)}/close`, { ...options, once: true });
  }
}

export interface Versioned {
  /** Throws `wrong_state` if the verification no longer has this version. */
  version?: number;
}

class Verifications {
  readonly #call: Transport;

  constructor(call: Transport) {
    this.#call = call;
  }

  /** Sends a link, unless the account is already verifying this address. A new address revokes the old links. */
  async create(body: NewVerification, options?: KeyedOptions): Promise<Verification> {
    return this.#call("POST", "/verifications", { ...keyed(options), body });
  }

  async get(id: string, options?: CallOptions): Promise<VerificationDetail> {
    return this.#call("GET", `/verifications/${segment(id)}`, { ...options });
  }

  /** Newest first. Needs the `read` scope. */
  async list(query?: VerificationQuery, options?: CallOptions): Promise<Page<Verification>> {
    return this.#call("GET", "/verifications", { ...options, query });
  }

  /** Throws `resend_cooldown` or `mailbox_cap`, with `retryAfterMs`, if it is too soon. */
  async resend(id: string, { version, ...options }: KeyedOptions & Versioned = {}): Promise<Verification> {
    return this.#call("POST", `/verifications/${segment(id)}/resend`, { ...keyed(options), body: { version } });
  }

  /** For Sendledger's token on the app's own page. Call it from a POST: mail scanners open links. */
  async confirm(token: string, options?: CallOptions): Promise<ConfirmedVerification> {
    return this.#call("POST", "/verifications/confirm", { ...options, body: { token } });
  }

  /** Not repeated by itself, since a wrong code whose answer was lost would spend two tries. */
  async confirmCode(id: string, code: string, options?: CallOptions): Promise<ConfirmedVerification> {
    return this.#call("POST", `/verifications/${segment(id)}/confirm`, { ...options, body: { code }, once: true });
  }

  /** Reports that the app's own link was confirmed. */
  async complete(id: string, options?: CallOptions): Promise<Verification> {
    return this.#call("POST", `/verifications/${segment(id)}/complete`, { ...options });
  }

  /** The same with no id: for the account's latest verification, which must be for this address. */
  async completeFor(body: { accountId: string; email: string }, options?: CallOptions): Promise<Verification> {
    return this.#call("POST", "/verifications/complete", { ...options, body });
  }

  /** Ends it for good, and revokes its links. */
  async reject(
    id: string,
    reason: string,
    { version, ...options }: CallOptions & Versioned = {},
  ): Promise<Verification> {
    return this.#call("POST", `/verifications/${segment(id)}/reject`, { ...options, body: { reason, version } });
  }
}

/** A lost reply or a passing failure is retried under the same key, so a call never sends two mails. */
export class Sendledger {
  readonly messages: Messages;
  readonly verifications: Verifications;
  readonly sandbox: Sandbox;

  constructor(options: ClientOptions) {
    const call = createTransport(options);
    this.messages = new Messages(call);
    this.verifications = new Verifications(call);
    this.sandbox = new Sandbox(call);
  }
}
