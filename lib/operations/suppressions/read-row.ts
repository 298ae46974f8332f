import { type Address, parseAddress, parseSender } from "@/lib/base/address";
import { readBounce } from "@/lib/policy/bounce";
import type { SuppressionReason } from "@/lib/policy/vocabulary";

/** What each kind of column is called in our own export and in providers' ones, as `wordOf` gives it. */
const COLUMN_NAMES = {
  address: [
    "address",
    "addresses",
    "email",
    "emails",
    "emailaddress",
    "emailaddresses",
    "mail",
    "recipient",
    "recipientemail",
    "emailadresse",
    "empfänger",
    "courriel",
    "adresseemail",
    "correo",
    "correoelectrónico",
  ],
  reason: ["reason", "suppressionreason", "grund", "motif", "raison", "motivo"],
  status: ["status"],
  code: ["code"],
  diagnostic: ["diagnostic", "error", "detail", "description"],
  origin: ["origin"],
  stream: ["stream"],
};
export type Column = keyof typeof COLUMN_NAMES;

/** One row of a list, by the meaning of its columns. */
export type Row = Partial<Record<Column, string>>;

const REASON_WORDS: Record<SuppressionReason | "soft", string[]> = {
  invalid_recipient: ["invalidrecipient", "invalid", "bounce", "bounced", "hardbounce", "hardbounced", "unzustellbar"],
  complaint: ["complaint", "complained", "spam", "spamcomplaint", "spamreport", "beschwerde"],
  unsubscribe: ["unsubscribe", "unsubscribed", "unsub", "optout", "abgemeldet", "abmeldung"],
  manual: ["manual", "manualsuppression", "custom", "manuell"],
  soft: ["softbounce", "softbounced", "transient", "deferred"],
};

const wordOf = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}@]/gu, "");

function lookUp<Key extends string>(table: Record<Key, string[]>): (text: string) => Key | undefined {
  const keys = new Map((Object.keys(table) as Key[]).flatMap((key) => table[key].map((word) => [word, key] as const)));
  return (text) => (text.length > 40 ? undefined : keys.get(wordOf(text)));
}

export const columnNamed = lookUp(COLUMN_NAMES);
export const reasonNamed = lookUp(REASON_WORDS);

/** A column of our own addresses or our staff's, whatever else its header says. */
export const namesOtherParty = (header: string): boolean =>
  /sender|^from|^von$|replyto|returnpath|by$|byemail|owner|agent|expéditeur|remitente/.test(wordOf(header));

/** Also takes `Name <address>`, `mailto:`, and the apostrophe that a word processor curls. */
export function addressIn(cell: string): Address | null {
  if (cell.length > 1000 || !cell.includes("@") || cell.indexOf("@") !== cell.lastIndexOf("@")) return null;
  return (
    parseAddress(cell) ?? parseAddress(parseSender(cell.replace(/^mailto:/i, "").replaceAll("’", "'"))?.address ?? "")
  );
}

/** Each address of a cell that is a list of them. None for a sentence that merely holds one. */
export function addressesIn(cell: string): string[] {
  if (cell.indexOf("@") === cell.lastIndexOf("@")) return addressIn(cell) ? [cell] : [];
  const pieces = cell.split(/(?<=>)|[,;|\r\n]/).filter((piece) => piece.includes("@"));
  const words = pieces.flatMap((piece) => (addressIn(piece.trim()) ? piece.trim() : piece.trim().split(/\s+/)));
  return words.every((word) => word.includes("@")) && words.some(addressIn) ? words : [];
}

export interface ListEntry {
  address: Address;
  reason: SuppressionReason;
  stream: string | null;
  diagnostic: string | null;
}

const SMTP_CODE = /^(smtp;\s*)?([45]\d\d|[45]\.\d+\.\d+)\b/i;

/** The entry that a row stands for, or why it stands for none. */
export function readRow(row: Row, defaults: { reason: SuppressionReason; stream?: string }): ListEntry | string {
  if (!row.address) return "There is no address in this row.";
  const address = addressIn(row.address);
  if (!address) return "This is not one usable email address.";

  const named = reasonNamed(row.reason ?? "") ?? reasonNamed(row.status ?? "");
  if (named === "soft") return "A soft bounce passes, so it makes no permanent entry.";
  // SendGrid's "reason" is the mail server's reply.
  const diagnostic = row.diagnostic || (named ? null : row.reason) || null;
  const stream = row.stream || defaults.stream || null;
  const entryFor = (reason: SuppressionReason): ListEntry => ({ address, reason, stream, diagnostic });
  // Postmark calls it manual even when the recipient asked.
  if (named === "manual" && wordOf(row.origin ?? "") === "recipient") return entryFor("unsubscribe");
  if (named) return entryFor(named);

  const isBounce = [row.code, row.status, diagnostic].some((text) => SMTP_CODE.test(text ?? ""));
  if (!isBounce) return entryFor(defaults.reason);
  if (readBounce({ smtp: row.code || null, status: row.status, diagnostic }) === "invalid_recipient")
    return entryFor("invalid_recipient");
  return "This bounce does not say that the mailbox is gone. To suppress it anyway, give the row the reason manual.";
}
