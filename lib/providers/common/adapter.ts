import { parseSender, type Sender } from "@/lib/base/address";
import type { RecipientKind } from "@/lib/policy/vocabulary";
import type { Mail, Provider, Recipient } from "../provider";

/** A provider's own part. The registry adds its name, its abilities and the refusals that follow from them. */
export type Adapter = Omit<Provider, "name" | "type" | "abilities" | "refuses"> & Partial<Pick<Provider, "refuses">>;

/** The credentials that are set, for redaction. */
export const secretsAmong = (...values: (string | undefined)[]): string[] =>
  values.filter((value): value is string => Boolean(value));

/** Intake has checked the sender, so the fallback only keeps `send` from throwing. */
export const senderOf = (text: string): Sender => parseSender(text) ?? { name: null, address: text };

export const domainOf = (sender: string): string => senderOf(sender).address.split("@").at(-1) ?? "";

export const recipientsOf = ({ to, recipients }: Mail): Recipient[] =>
  recipients ?? [{ kind: "to", name: null, address: to }];

/** Each kind's recipients as a provider writes them. A kind with nobody is left out. */
export function byKind<Written>(
  recipients: readonly Recipient[],
  write: (recipient: Recipient) => Written,
): Partial<Record<RecipientKind, Written[]>> {
  const written: Partial<Record<RecipientKind, Written[]>> = {};
  for (const one of recipients) written[one.kind] = [...(written[one.kind] ?? []), write(one)];
  return written;
}

/** For a provider that needs a `to`. Where none is left the first takes its place, and is blind only if it is alone. */
export const withOneTo = (mail: Mail): Recipient[] =>
  recipientsOf(mail).map((recipient, index) =>
    index === 0 && recipient.kind !== "to" ? { ...recipient, kind: "to" } : recipient,
  );

export const headerLines = ({ headers = {} }: Mail): [name: string, value: string][] =>
  Object.entries(headers).flatMap(([name, values]) => [values].flat().map((value): [string, string] => [name, value]));

/** For a provider that takes each name once. The values of a repeated header become one list. */
export const joinedHeaders = ({ headers }: Mail): Record<string, string> | undefined =>
  headers && Object.fromEntries(Object.entries(headers).map(([name, values]) => [name, [values].flat().join(", ")]));

export const headerOf = (mail: Mail, name: string): string | undefined =>
  headerLines(mail).find(([own]) => own.toLowerCase() === name.toLowerCase())?.[1];
