import type { IncomingHttpHeaders } from "node:http";
import type { Hono } from "hono";
import { RECIPIENT_KINDS, type RecipientKind } from "@/lib/policy/vocabulary";
import type { RawProviderSettings } from "@/lib/settings/providers";
import { senderOf } from "../common/adapter";
import type { IncomingWebhook, Mail } from "../provider";
import type { Acceptance, Account, FakeEvent } from "./account";
import type { Behavior, Refusal, Submission } from "./send-handler";

export interface WireReply {
  status: number;
  /** Sent as it is if text, and otherwise as JSON. */
  body: unknown;
  headers?: Record<string, string>;
}

export interface RefusalDetails {
  /** A value for `Retry-After`. A provider without that header puts it where it does give waits, or nowhere. */
  retryAfter?: string;
  /** The same in whole seconds; null if it is missing or malformed. */
  waitSeconds: number | null;
  /** To be added to the error's text. */
  echo: string;
}

/** Changes the provider's record of an event before it is signed, to stage a form that the fake does not write. */
export type RecordEdit = (record: object) => object;

/** One HTTP provider's wire format: all that it adds to the fake. */
export interface Wire extends Behavior {
  settings: RawProviderSettings;
  /** Whether a throttling reply can say how long to wait. */
  statesWaits: boolean;
  sendPath: string;
  isAuthorized(headers: IncomingHttpHeaders, path: string): boolean;
  /** Throws if the request is malformed. */
  readSend(body: Buffer, headers: IncomingHttpHeaders): Submission | Promise<Submission>;
  /** `dropped` are those of its addresses that are on the provider's own list. */
  accepted(mail: Acceptance, dropped: string[]): WireReply;
  refused(why: Refusal, details: RefusalDetails): WireReply;
  batch?: {
    path: string;
    /** Throws if the request is malformed. Each item comes with its own bytes. */
    read(body: Buffer, headers: IncomingHttpHeaders): { submission: Submission; bytes: string }[];
    /** Null is an invalid item. */
    answered(mails: (Acceptance | null)[]): WireReply;
  };
  /** What every reply says of the account's limit. */
  limitHeaders?(perSecond: number): Record<string, string>;
  /** Its limit counts addresses, and leaves reads alone. */
  limitsAddresses?: true;
  /** Every route but the send. */
  routes: Hono;
  /** The request by which the provider would push this event, signed as it signs. */
  webhook?(event: FakeEvent, edit: RecordEdit): IncomingWebhook;
}

export const PLAINLY: RefusalDetails = { waitSeconds: null, echo: "" };

/** A pushed request with a JSON body. */
export function pushed(body: string, headers: Record<string, string> = {}): IncomingWebhook {
  return { headers: new Headers({ "content-type": "application/json", ...headers }), body: Buffer.from(body) };
}

export const unixSeconds = (time: number): number => Math.floor(time / 1000);

/** The codes in one of the fake's own diagnostics, for a provider that reports them apart. */
export function codesOf(diagnostic: string): { smtp?: number; status?: string } {
  const [, smtp, status] = /^(\d{3})(?: (\d\.\d+\.\d+))?/.exec(diagnostic) ?? [];
  return { smtp: smtp ? Number(smtp) : undefined, status };
}

export type WireFactory = (account: Account, url: string) => Wire;

export const retryAfterHeader = (value: string | undefined): Record<string, string> =>
  value === undefined ? {} : { "retry-after": value };

/** One page after the item that the cursor names. Unlike an offset, that holds still while items are added. */
export function pageAfter<Item>(
  all: Item[],
  idOf: (item: Item) => string,
  cursor: string | undefined,
  limit: number,
): { items: Item[]; next: string | null } {
  const start = cursor ? all.findIndex((item) => idOf(item) === cursor) + 1 : 0;
  const items = all.slice(start, start + limit);
  const last = items.at(-1);
  return { items, next: last !== undefined && start + limit < all.length ? idOf(last) : null };
}

/** Whom a request mails, from its lists of `Name <address>`. Throws if it is nobody. */
export function addressing(lists: Partial<Record<RecipientKind, string[]>>): Pick<Mail, "to" | "recipients"> {
  const recipients = RECIPIENT_KINDS.flatMap((kind) => lists[kind]?.map((text) => ({ kind, ...senderOf(text) })) ?? []);
  const [first] = recipients;
  if (!first) throw new Error("There is no recipient.");
  const isPlain = recipients.length === 1 && first.kind === "to" && !first.name;
  return { to: first.address, ...(!isPlain && { recipients }) };
}

/** Header lines as a mail holds them, where a repeated name has a list. */
export function headersFrom(lines: readonly [name: string, value: string][]): NonNullable<Mail["headers"]> {
  const headers = new Map<string, string | string[]>();
  for (const [name, value] of lines) {
    const earlier = headers.get(name);
    headers.set(name, earlier === undefined ? value : [earlier, value].flat());
  }
  return Object.fromEntries(headers);
}
