import { type Address, parseAddress, parseSender } from "@/lib/base/address";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { problem, type Reading, readReason, readStanding, type Skip } from "./read-reason";
import { lookUp, wordOf } from "./words";

/** What each kind of column is called in our own export and in providers' ones. */
const COLUMN_NAMES = {
  address: `address, addresses, email, emails, email address, email addresses, mail, recipient, recipient email,
    E-Mail-Adresse, Empfänger, courriel, adresse email, correo, correo electrónico`,
  reason: "reason, suppression reason, Grund, motif, raison, motivo",
  status: `status, email status, subscription status, subscriber status, member status, marketing status,
    suppression status, statut`,
  code: "code",
  diagnostic: "diagnostic, error, detail, description",
  origin: "origin",
  stream: "stream",
};
export type Column = keyof typeof COLUMN_NAMES;

/** One row of a list, by the meaning of its columns. */
export type Row = Partial<Record<Column | "hint", string>>;

export const columnNamed = lookUp(COLUMN_NAMES);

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
  /** What the row gave as its reason, where that was not understood. */
  unknownWord?: string;
}

interface Choices {
  reason?: SuppressionReason;
  stream?: string;
  reasonColumn?: string;
}

/** The entry that a row stands for, or why it stands for none. */
export function readRow(row: Row, choices: Choices): ListEntry | Skip {
  if (!row.address) return problem("There is no address in this row.");
  const address = addressIn(row.address);
  if (!address) return problem("This is not one usable email address.");
  const read: Reading | Skip =
    readStanding(row) ?? (choices.reasonColumn === "0" ? { diagnostic: null } : readReason(row));
  if ("skip" in read) return read;
  const reason = read.reason ?? choices.reason ?? "manual";
  return { ...read, address, reason, stream: row.stream || choices.stream || null };
}
