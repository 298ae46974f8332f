import { createHash } from "node:crypto";
import { z } from "zod";
import { otherAddressBlamed } from "@/lib/policy/blame";
import type { EventType, Failure } from "@/lib/policy/vocabulary";
import type { ProviderEvent } from "../provider";
import { senderOf } from "./adapter";
import { maybe } from "./json";

/** The name of our id in a provider's metadata. Postmark allows 20 characters; SES and Resend, no punctuation. */
export const TAG_NAME = "sendledger_id";

/** A time as providers write it: Unix seconds or milliseconds, ISO 8601, or Postgres text with a short offset. */
export const time = maybe(
  z
    .union([z.number(), z.string().min(1)])
    .transform((value) => {
      const number = Number(value);
      if (!Number.isNaN(number)) return Math.round(number < 1e11 ? number * 1000 : number);
      const written = String(value).replace(/^(\d{4}-\d\d-\d\d) /, "$1T");
      return Date.parse(written.replace(/(T[\d:.]+)$/, "$1Z").replace(/(T[\d:.]+[+-]\d\d)$/, "$1:00"));
    })
    .pipe(z.number().min(0).max(1e14)),
);

export type EventFields = Partial<Omit<ProviderEvent, "key" | "type">> & { type: EventType | undefined; label: string };

/** Words about another address, such as the sender's, say nothing against the recipient's. */
function failureOf({ failure = null, diagnostic, recipient }: EventFields): Failure | null {
  const maySuppress = failure === null || failure === "invalid_recipient";
  return maySuppress && diagnostic && recipient && otherAddressBlamed(diagnostic, recipient) ? "refused" : failure;
}

/** For a failure that the provider marks as temporary, given what the recipient's server said. */
export const temporary = (diagnostic: string | undefined): "temporary" | "temporary_bare" =>
  diagnostic?.trim() ? "temporary" : "temporary_bare";

/** `identity` is whatever makes the event itself and no other. It is hashed, because it may hold an address. */
export function eventOf(identity: readonly (string | number | null | undefined)[], fields: EventFields): ProviderEvent {
  // A provider may give an address back with its name.
  const recipient = fields.recipient ? senderOf(fields.recipient).address : null;
  const type = fields.type ?? "other";
  const failed = type === "failed";
  return {
    key: createHash("sha256").update(JSON.stringify(identity)).digest("base64url").slice(0, 32),
    type,
    label: fields.label,
    failure: failed ? failureOf({ ...fields, recipient }) : null,
    ...(failed && fields.caveat && { caveat: fields.caveat }),
    providerMessageId: fields.providerMessageId ?? null,
    tag: fields.tag ?? null,
    recipient,
    ...(fields.presumed && { presumed: true }),
    occurredAt: fields.occurredAt ?? null,
    diagnostic: fields.diagnostic?.trim() || null,
  };
}

/** A table to be read by a provider's own words, where `constructor` must find nothing. */
export function table<T>(entries: Record<string, T>): (word: string | undefined) => T | undefined {
  const known = new Map(Object.entries(entries));
  return (word) => (word === undefined ? undefined : known.get(word));
}

/** Keeps the events in a webhook's batch that can be read. Refusing all for one would have it sent again for a day. */
export function readEach<Item>(items: unknown, shape: z.ZodType<Item>): Item[] {
  return (Array.isArray(items) ? items : [items]).flatMap((item) => shape.safeParse(item).data ?? []);
}
