import { createHash } from "node:crypto";
import { recipientsOf } from "../common/adapter";
import type { Mail } from "../provider";
import {
  type Acceptance,
  type Account,
  DIAGNOSTICS,
  type FakeEventKind,
  type FakeMail,
  trim,
  trimMap,
} from "./account";
import type { Fate, Step } from "./scenarios";
import { scenarioFor } from "./scenarios";

/** A send, read from its wire format. */
export interface Submission {
  mail: Mail;
  key: string | null;
  tag: string | null;
}

export interface FakeRequest {
  at: number;
  from: string;
  to: string;
  /** Everyone whom it mails, `to` first. */
  addresses: string[];
  key: string | null;
  tag: string | null;
  /** The raw body. */
  bytes: string;
  /** For an item of a batch, the whole request. Its items share this object, and `bytes` is then the item's own part. */
  batch?: { bytes: string; size: number };
  step: Step;
  /** Null while no reply has been written, and for good if none ever is. */
  status: number | null;
  /** The text of that reply. */
  reply: string | null;
  /** The provider holds this mail, whatever its reply said. It made a new one only if this is not `replayed`. */
  accepted: boolean;
  replayed: boolean;
  /** The provider's id for the mail, if it is accepted. */
  id: string | null;
}

export type Responder = (request: FakeRequest) => Step | undefined | Promise<Step | undefined>;
export type RecipientResponder = (address: string) => "invalid_recipient" | "defer" | undefined;
export type AcceptListener = (request: FakeRequest) => unknown;

export type Refusal =
  | "throttle"
  | "unavailable"
  | "error"
  | "auth"
  | "account"
  | "unverified_sender"
  | "defer"
  | "invalid_request"
  | "invalid_recipient"
  | "suppressed"
  | "key_conflict";

export type Verdict =
  | { kind: "accepted"; mail: Acceptance; dropped?: string[] }
  | { kind: "refused"; why: Refusal; retryAfter?: string }
  | { kind: "lose_reply" | "hang" }
  | Extract<Step, { kind: "raw" }>;

/** How one provider differs in what it does, as opposed to how it writes it. */
export interface Behavior {
  deduplicationWindowMs: number | null;
  /** Refusals that it gives in its reply. Otherwise it accepts the mail and tells by an event. */
  refusesAtOnce: readonly ("invalid_recipient" | "suppressed" | "defer")[];
  newId(): string;
}

export interface SendHandlerOptions {
  echo: boolean;
  /** How many requests and mails to keep, and how many keys. */
  logLimit: number;
  memoryLimit: number;
}

const ACCEPT: Step = { kind: "accept" };

/** Decides what becomes of each send, and keeps the log and the mailbox. It knows no wire format. */
export class SendHandler {
  readonly requests: FakeRequest[] = [];
  readonly mailbox: FakeMail[] = [];
  readonly scripts = new Map<string, Step[]>();
  responder: Responder | null = null;
  recipientResponder: RecipientResponder | null = null;
  acceptListener: AcceptListener | null = null;

  readonly #keys = new Map<string, { digest: string; mail: Acceptance }>();
  readonly #batches = new Map<string, { bytes: string; at: number; mails: (Acceptance | null)[] }>();
  readonly #tries = new Map<string, number>();
  readonly #account: Account;
  readonly #behavior: Behavior;
  readonly #options: SendHandlerOptions;

  constructor(account: Account, behavior: Behavior, options: SendHandlerOptions) {
    this.#account = account;
    this.#behavior = behavior;
    this.#options = options;
  }

  /** Logs a send and picks its step: the given one, a script's, the responder's, or the one its address names. */
  async receive(
    { mail, key, tag }: Submission,
    bytes: string,
    forced?: Step,
    batch?: FakeRequest["batch"],
  ): Promise<FakeRequest> {
    const unanswered = { step: ACCEPT, status: null, reply: null, accepted: false, replayed: false, id: null };
    const request: FakeRequest = {
      at: this.#account.clock.now(),
      from: mail.from,
      to: mail.to,
      addresses: recipientsOf(mail).map(({ address }) => address),
      key,
      tag,
      bytes,
      ...(batch && { batch }),
      ...unanswered,
    };
    this.requests.push(request);
    trim(this.requests, this.#options.logLimit);
    request.step = forced ?? (await this.#stepFor(request));
    return request;
  }

  /** A relay's answer to one address, before it sees the mail. A copy that is scripted to be refused is refused here. */
  refusalOfRecipient(address: string, isCopy: boolean): ReturnType<RecipientResponder> {
    const script = isCopy ? this.scripts.get(address.toLowerCase()) : undefined;
    const kind = script?.[0]?.kind;
    if (kind !== "invalid_recipient" && kind !== "defer") return this.recipientResponder?.(address);
    script?.shift();
    return kind;
  }

  async decide(request: FakeRequest, mail: Mail): Promise<Verdict> {
    const { step } = request;
    switch (step.kind) {
      case "raw":
        return step;
      case "throttle":
      case "unavailable":
        return { kind: "refused", why: step.kind, retryAfter: step.retryAfter };
      case "auth":
      case "account":
      case "unverified_sender":
        return { kind: "refused", why: step.kind };
      case "defer":
        if (!this.#behavior.refusesAtOnce.includes(step.kind)) return this.#take(request, mail);
        return { kind: "refused", why: step.kind, retryAfter: step.waitSeconds?.toString() };
      case "error":
      case "lose_reply":
      case "hang":
        if (step.sent) await this.#take(request, mail, step.then, step.eventDelayMs);
        return step.kind === "error" ? { kind: "refused", why: "error" } : { kind: step.kind };
      case "invalid_request":
        return this.#replay(request) ?? { kind: "refused", why: step.kind };
      case "invalid_recipient":
        if (!this.#behavior.refusesAtOnce.includes(step.kind)) return this.#take(request, mail, "bounced");
        return this.#replay(request) ?? { kind: "refused", why: step.kind };
      case "accept":
        return this.#take(request, mail, step.then, step.eventDelayMs);
    }
  }

  /** The first item's step decides what becomes of the request. Of the others', only what becomes of their mail counts. */
  async decideBatch(
    items: readonly [FakeRequest, Mail][],
  ): Promise<Verdict | { kind: "answered"; mails: (Acceptance | null)[] }> {
    const [[first, firstMail]] = items as [[FakeRequest, Mail]];
    const { step } = first;
    const isLost = step.kind === "error" || step.kind === "lose_reply" || step.kind === "hang";
    if (!isLost && !["accept", "invalid_request", "invalid_recipient", "defer"].includes(step.kind))
      return this.decide(first, firstMail);
    const mails = isLost && !step.sent ? [] : await this.#takeBatch(items);
    if (!mails) return { kind: "refused", why: "key_conflict" };
    if (!isLost) return { kind: "answered", mails };
    return step.kind === "error" ? { kind: "refused", why: "error" } : { kind: step.kind };
  }

  /** Null if the key is known with another body. */
  async #takeBatch(items: readonly [FakeRequest, Mail][]): Promise<(Acceptance | null)[] | null> {
    const [[{ key, at, batch }]] = items as [[FakeRequest, Mail]];
    const bytes = digestOf(batch?.bytes ?? "");
    const known = this.#batches.get(key ?? "");
    if (known && at - known.at < (this.#behavior.deduplicationWindowMs ?? 0)) {
      if (known.bytes !== bytes) return null;
      for (const [index, mail] of known.mails.entries())
        Object.assign(items[index]?.[0] ?? {}, mail && { accepted: true, replayed: true, id: mail.id });
      return known.mails;
    }
    const mails: (Acceptance | null)[] = [];
    for (const [request, mail] of items) {
      const { step } = request;
      const [fate, delayMs] = "then" in step ? [step.then, step.eventDelayMs] : [];
      const taken =
        step.kind === "invalid_request"
          ? null
          : await this.#take(request, mail, step.kind === "invalid_recipient" ? "bounced" : fate, delayMs);
      mails.push(taken?.kind === "accepted" ? taken.mail : null);
    }
    if (key) this.#batches.set(key, { bytes, at, mails });
    trimMap(this.#batches, this.#options.memoryLimit);
    return mails;
  }

  /** What a careless provider adds to its replies and diagnostics. */
  echoOf({ to, text, html }: Mail): string {
    return this.#options.echo ? ` <${to}> Original message: ${text ?? html}` : "";
  }

  async #stepFor(request: FakeRequest): Promise<Step> {
    const scripted = this.scripts.get(request.to.toLowerCase())?.shift();
    return scripted ?? (await this.responder?.(request)) ?? this.#stepByAddress(request);
  }

  #stepByAddress({ to, key, tag }: FakeRequest): Step {
    const scenario = scenarioFor(to.toLowerCase());
    if (!scenario || this.#account.suppressions.wasLifted(to)) return ACCEPT;
    const message = `${key ?? tag} ${to}`;
    const tries = this.#tries.get(message) ?? 0;
    this.#tries.set(message, tries + 1);
    trimMap(this.#tries, this.#options.memoryLimit);
    return scenario.steps[tries] ?? ACCEPT;
  }

  #replay(request: FakeRequest): Verdict | null {
    const known = request.key === null || request.batch ? undefined : this.#keys.get(request.key);
    if (!known || request.at - known.mail.at >= (this.#behavior.deduplicationWindowMs ?? 0)) return null;
    if (known.digest !== digestOf(request.bytes)) return { kind: "refused", why: "key_conflict" };
    Object.assign(request, { accepted: true, replayed: true, id: known.mail.id });
    return { kind: "accepted", mail: known.mail };
  }

  async #take(request: FakeRequest, content: Mail, fate: Fate = "delivered", delayMs = 0): Promise<Verdict> {
    const replay = this.#replay(request);
    if (replay) return replay;
    const isDropped = (address: string): boolean => this.#account.suppressions.drops(address);
    if (this.#behavior.refusesAtOnce.includes("suppressed") && request.addresses.every(isDropped))
      return { kind: "refused", why: "suppressed" };

    const mail = this.#account.accept(this.#behavior.newId(), content, request.tag);
    Object.assign(request, { accepted: true, id: mail.id });
    if (request.key !== null && !request.batch && this.#behavior.deduplicationWindowMs !== null) {
      this.#keys.set(request.key, { digest: digestOf(request.bytes), mail });
      trimMap(this.#keys, this.#options.memoryLimit);
    }
    const dropped = request.addresses.filter(isDropped);
    for (const [place, to] of request.addresses.entries()) {
      const own = place === 0 ? { fate, delayMs } : await this.#fateOfCopy({ ...request, to });
      const recipients = content.recipients?.filter(({ kind, address }) => kind !== "bcc" || address === to);
      const copy = { ...content, to, recipients, id: mail.id, place, at: mail.at };
      this.#deliver(mail, copy, dropped.includes(to) ? "dropped" : own.fate, own.delayMs);
    }
    await this.acceptListener?.(request);
    return { kind: "accepted", mail, dropped };
  }

  /** The first address decides the reply. Of a copy's own step, only what becomes of the mail counts. */
  async #fateOfCopy(request: FakeRequest): Promise<{ fate: Fate; delayMs: number }> {
    const step = await this.#stepFor(request);
    if (step.kind === "accept") return { fate: step.then ?? "delivered", delayMs: step.eventDelayMs ?? 0 };
    return { fate: step.kind === "invalid_recipient" ? "bounced" : "delivered", delayMs: 0 };
  }

  #deliver(mail: Acceptance, copy: FakeMail, outcome: Fate | "dropped", delayMs: number): void {
    if (outcome !== "nothing") {
      const kinds: FakeEventKind[] = outcome === "complained" ? ["delivered", outcome] : [outcome];
      const about = { recipient: copy.to, delayMs };
      this.#account.publish(mail, { ...about, kind: "accepted" });
      for (const kind of kinds) {
        this.#account.publish(mail, { ...about, kind, diagnostic: DIAGNOSTICS[kind] + this.echoOf(copy) });
      }
    }
    if (outcome === "delivered" || outcome === "complained" || outcome === "nothing") {
      this.mailbox.push(copy);
      trim(this.mailbox, this.#options.logLimit);
    }
  }
}

const digestOf = (bytes: string): string => createHash("sha256").update(bytes).digest("base64");
