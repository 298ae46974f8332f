import type { Clock } from "@/lib/base/clock";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { recipientsOf } from "../common/adapter";
import type { Mail, Recipient } from "../provider";
import type { Fate } from "./scenarios";

/** A mail as it reached one address, `to`. Its `recipients` hold nobody else's blind copy. */
export interface FakeMail extends Mail {
  /** The provider's id, which its copies share. */
  id: string;
  /** This address's place in the request. */
  place: number;
  at: number;
}

/** A send that the provider took, whatever became of it. */
export interface Acceptance {
  id: string;
  at: number;
  from: string;
  to: string;
  recipients: Recipient[];
  subject: string;
  tag: string | null;
  events: FakeEvent[];
}

/** `dropped` is mail to an address on the provider's own list; `novel` is a type that no adapter knows. */
export type FakeEventKind = Exclude<Fate, "nothing"> | "accepted" | "deferred" | "dropped" | "novel";

export interface FakeEvent {
  serial: number;
  kind: FakeEventKind;
  mail: Acceptance;
  recipient: string;
  at: number;
  /** When the provider starts to show it. */
  visibleAt: number;
  diagnostic: string;
}

export interface Publication {
  kind: FakeEventKind;
  /** Default: the mail's own. */
  recipient?: string;
  /** When it happened. Default: now. */
  at?: number;
  /** How long from now it stays hidden. */
  delayMs?: number;
  diagnostic?: string;
}

export interface FakeSuppression {
  address: string;
  reason: SuppressionReason;
  at: number;
}

export const DIAGNOSTICS: Record<FakeEventKind, string> = {
  accepted: "",
  delivered: "250 2.0.0 OK",
  deferred: "451 4.7.1 Greylisted, try again later",
  bounced: "550 5.1.1 User unknown",
  soft_bounced: "552 5.2.2 Mailbox full",
  complained: "",
  dropped: "",
  novel: "",
};

/** Drops the oldest entries of a list that has outgrown its limit. */
export function trim<T>(list: T[], limit: number): void {
  if (list.length > limit) list.splice(0, list.length - limit);
}

/** The same for a map. */
export function trimMap<Key>(map: Map<Key, unknown>, limit: number): void {
  if (map.size <= limit) return;
  const oldest = map.keys().next();
  if (!oldest.done) map.delete(oldest.value);
}

/** The provider's own suppression list. An entry shows from its time on. */
export class FakeSuppressions {
  readonly #entries = new Map<string, FakeSuppression>();
  readonly #lifted = new Set<string>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add(address: string, reason: SuppressionReason = "invalid_recipient", at: number = this.#clock.now()): void {
    this.#entries.set(address.toLowerCase(), { address, reason, at });
  }

  get(address: string): FakeSuppression | undefined {
    const entry = this.#entries.get(address.toLowerCase());
    return entry && entry.at <= this.#clock.now() ? entry : undefined;
  }

  has(address: string): boolean {
    return this.get(address) !== undefined;
  }

  /** A complaint is listed, but left to Sendledger to enforce, because it covers one stream only. */
  drops(address: string): boolean {
    return this.has(address) && this.get(address)?.reason !== "complaint";
  }

  list(): FakeSuppression[] {
    return [...this.#entries.values()].filter(({ at }) => at <= this.#clock.now());
  }

  /** False if the address was not listed. */
  delete(address: string): boolean {
    this.#lifted.add(address.toLowerCase());
    return this.#entries.delete(address.toLowerCase());
  }

  wasLifted(address: string): boolean {
    return this.#lifted.has(address.toLowerCase());
  }
}

/** What the provider knows, in no provider's words. Each wire format shows the part that its provider would. */
export class Account {
  readonly clock: Clock;
  readonly accepted = new Map<string, Acceptance>();
  readonly suppressions: FakeSuppressions;
  readonly perSecond: number | undefined;
  readonly #limit: number;
  #used = { second: 0, count: 0 };
  #serial = 0;

  constructor(clock: Clock, limit: number, perSecond?: number) {
    this.perSecond = perSecond;
    this.clock = clock;
    this.suppressions = new FakeSuppressions(clock);
    this.#limit = limit;
  }

  /** Counts a request against this second's limit, unless that is spent. */
  admits(cost: number): boolean {
    const second = Math.floor(this.clock.now() / 1000);
    const used = second === this.#used.second ? this.#used.count : 0;
    if (used >= (this.perSecond ?? Number.POSITIVE_INFINITY)) return false;
    this.#used = { second, count: used + cost };
    return true;
  }

  accept(id: string, content: Mail, tag: string | null): Acceptance {
    const { from, to, subject } = content;
    const mail = { id, at: this.clock.now(), from, to, recipients: recipientsOf(content), subject, tag, events: [] };
    this.accepted.set(id, mail);
    trimMap(this.accepted, this.#limit);
    return mail;
  }

  publish(mail: Acceptance, { kind, recipient = mail.to, at, delayMs = 0, diagnostic }: Publication): FakeEvent {
    const now = this.clock.now();
    const visibleAt = now + delayMs;
    const serial = ++this.#serial;
    const event = {
      serial,
      kind,
      mail,
      recipient,
      at: at ?? now,
      visibleAt,
      diagnostic: diagnostic ?? DIAGNOSTICS[kind],
    };
    mail.events.push(event);
    if (kind === "bounced") this.suppressions.add(recipient, "invalid_recipient", visibleAt);
    if (kind === "complained") this.suppressions.add(recipient, "complaint", visibleAt);
    return event;
  }

  /** The events that show by now, oldest first: of one mail, or of all. */
  events(mail?: Acceptance): FakeEvent[] {
    const now = this.clock.now();
    const all = mail?.events ?? [...this.accepted.values()].flatMap(({ events }) => events);
    return all.filter(({ visibleAt }) => visibleAt <= now).sort((a, b) => a.at - b.at || a.serial - b.serial);
  }

  /** The mail that a search can find by now, newest first. One with no visible event is not indexed yet. */
  indexed(): Acceptance[] {
    return [...this.accepted.values()].filter((mail) => this.events(mail).length > 0).reverse();
  }
}
