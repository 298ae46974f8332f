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
  ],
  reason: ["reason", "suppressionreason"],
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
  invalid_recipient: ["invalidrecipient", "invalid", "bounce", "bounced", "hardbounce", "hardbounced"],
  complaint: ["complaint", "complained", "spam", "spamcomplaint", "spamreport"],
  unsubscribe: ["unsubscribe", "unsubscribed", "unsub"],
  manual: ["manual", "manualsuppression", "custom"],
  soft: ["softbounce", "softbounced", "transient", "deferred"],
};

const wordOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}@]/gu, "");

function lookUp<Key extends string>(table: Record<Key, string[]>): (text: string) => Key | undefined {
  const keys = new Map((Object.keys(table) as Key[]).flatMap((key) => table[key].map((word) => [word, key] as const)));
  return (text) => (text.length > 40 ? undefined : keys.get(wordOf(text)));
}

export const columnNamed = lookUp(COLUMN_NAMES);
export const reasonNamed = lookUp(REASON_WORDS);

/** Also takes `Name <address>`. A list of several in one cell is refused, as reading only one would lose the rest. */
export function addressIn(cell: string): Address | null {
  if (cell.length > 1000 || cell.indexOf("@") !== cell.lastIndexOf("@")) return null;
  return parseAddress(cell) ?? parseAddress(parseSender(cell)?.address ?? "");
}

export interface ListEntry {
  address: Address;
  reason: SuppressionReason;
  stream: string | null;
  diagnostic: string | null;
}

const SMTP_CODE = /^(smtp;\s*)?([45]\d\d|[45]\.\d+\.\d+)\b/i;

/** The entry that a row stands for, or why it stands for none. */
export function readRow(row: Row, fallback: SuppressionReason): ListEntry | string {
  if (!row.address) return "There is no address in this row.";
  const address = addressIn(row.address);
  if (!address) return "This is not one usable email address.";

  const named = reasonNamed(row.reason ?? "") ?? reasonNamed(row.status ?? "");
  if (named === "soft") return "A soft bounce passes, so it makes no permanent entry.";
  // SendGrid's "reason" is the mail server's reply.
  const diagnostic = row.diagnostic || (named ? null : row.reason) || null;
  const entry = { address, stream: row.stream || null, diagnostic };
  // Postmark calls it manual even when the recipient asked.
  if (named === "manual" && wordOf(row.origin ?? "") === "recipient") return { ...entry, reason: "unsubscribe" };
  if (named) return { ...entry, reason: named };

  const isBounce = [row.code, row.status, diagnostic].some((text) => SMTP_CODE.test(text ?? ""));
  if (!isBounce) return { ...entry, reason: fallback };
  if (readBounce({ smtp: row.code || null, status: row.status, diagnostic }) === "invalid_recipient")
    return { ...entry, reason: "invalid_recipient" };
  return "This bounce does not say that the mailbox is gone. To suppress it anyway, give the row the reason manual.";
}
