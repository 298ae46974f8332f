import { hash } from "node:crypto";
import type { Digests } from "@/db/schema/messages";
import { Problem } from "@/lib/base/errors";

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The same for the same request, in any key order or spacing. */
export function digestsOf(request: unknown, known: Digests = {}): Digests {
  const digest = (value: unknown): string =>
    hash("sha256", JSON.stringify(value ?? null, sortKeys), "base64url").slice(0, 16);
  return Object.fromEntries(
    Object.entries(request ?? {}).map(([field, value]) => [field, known[field] ?? digest(value)]),
  );
}

export function differingFields(first: Digests, again: Digests): string[] {
  return Object.keys({ ...first, ...again })
    .filter((field) => first[field] !== again[field])
    .sort();
}

export const keyConflict = (fields: readonly string[]): Problem =>
  new Problem(
    "idempotency_conflict",
    `This key was used for another request, which differs in: ${fields.join(", ")}. Use a new key for a new message.`,
    {
      field: fields[0],
    },
  );
