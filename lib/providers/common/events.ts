import { createHash } from "node:crypto";
import { z } from "zod";
import type { EventType } from "@/lib/policy/vocabulary";
import type { ProviderEvent } from "../provider";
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

/** `identity` is whatever makes the event itself and no other. It is hashed, because it may hold an address. */
export function eventOf(identity: readonly (string | number | null | undefined)[], fields: EventFields): ProviderEvent {
  const type = fields.type ?? "other";
  return {
    key: createHash("sha256").update(JSON.stringify(identity)).digest("base64url").slice(0, 32),
    type,
    label: fields.label,
    failure: type === "failed" ? (fields.failure ?? null) : null,
    providerMessageId: fields.providerMessageId ?? null,
    tag: fields.tag ?? null,
    recipient: fields.recipient ?? null,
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
