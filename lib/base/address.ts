import { domainToASCII } from "node:url";

export interface Address {
  /** What goes to the provider: the local part as typed, the domain in lower-case punycode. */
  address: string;
  /** What is compared and hashed: `address` in lower case. */
  folded: string;
  localPart: string;
  domain: string;
}

const ATOM = "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+";
const LOCAL_PART = new RegExp(`^${ATOM}(\\.${ATOM})*$`);
const LABEL = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
// domainToASCII follows the URL standard, which would quietly drop a tab or decode "%2e".
const DOMAIN_CHARACTERS = /^[\p{L}\p{M}\p{N}.-]+$/u;

/**
 * The one normaliser, for intake, import, events and search. Null if the text is no usable address.
 * Quoted local parts, comments and IP literals are legal but refused: providers do not carry them.
 */
export function parseAddress(text: string): Address | null {
  const [localPart = "", typedDomain = "", ...rest] = text.trim().split("@");
  if (rest.length > 0 || localPart.length > 64 || typedDomain.length > 255) return null;
  if (!LOCAL_PART.test(localPart) || !DOMAIN_CHARACTERS.test(typedDomain)) return null;
  const domain = domainToASCII(typedDomain);
  const labels = domain.split(".");
  if (!labels.every((label) => LABEL.test(label)) || /^\d+$/.test(labels.at(-1) ?? "")) return null;
  const address = `${localPart}@${domain}`;
  if (address.length > 254) return null;
  return { address, folded: address.toLowerCase(), localPart: localPart.toLowerCase(), domain };
}

/** The inbox that an address reaches: case and plus-tags folded. */
export function mailboxOf({ localPart, domain }: Address): string {
  return `${localPart.split("+")[0]}@${domain}`;
}

/** `ann@example.com` becomes `a***@example.com`. A one-letter name shows no letter, as that would be all of it. */
export function maskAddress(address: string): string {
  const at = address.lastIndexOf("@");
  return `${at > 1 ? address[0] : ""}***${address.slice(at)}`;
}

const ADDRESS_IN_TEXT = /[\p{L}\p{N}!#$%&'*+/=?^_{|}~.-]{1,128}@[\p{L}\p{N}-]{1,63}\.(?=[\p{L}\p{N}])/gu;

/** For a subject or a name, which may hold an address among its words. */
export const maskAddressesIn = (text: string): string => text.replace(ADDRESS_IN_TEXT, maskAddress);

/** Header values are one line: a break in a subject or a name must not start another header. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]+/gu, " ").trim();
}

export interface Sender {
  name: string | null;
  address: string;
}

/** Reads `Name <address>` or a bare address. */
export function parseSender(text: string): Sender | null {
  const line = oneLine(text);
  const open = line.endsWith(">") ? line.lastIndexOf("<") : -1;
  const parsed = parseAddress(open < 0 ? line : line.slice(open + 1, -1));
  if (!parsed) return null;
  const typedName = line.slice(0, Math.max(open, 0)).trim();
  const name = /^".*"$/.test(typedName) ? typedName.slice(1, -1).replace(/\\(.)/g, "$1") : typedName;
  return { name: name || null, address: parsed.address };
}

/** Writes a sender for a header, quoting a name that holds punctuation so that it stays one name. */
export function formatSender({ name, address }: Sender): string {
  if (!name) return address;
  const plain = /^[\p{L}\p{N} '-]+$/u.test(name);
  return `${plain ? name : `"${name.replace(/["\\]/g, "\\$&")}"`} <${address}>`;
}

export const formatSenders = (senders: readonly Sender[]): string => senders.map(formatSender).join(", ");

/** Reads what `formatSenders` wrote, in which a comma within a name is always quoted. */
export const parseSenders = (text = ""): Sender[] =>
  (text.match(/(?:"(?:[^"\\]|\\.)*"|[^,"])+/g) ?? []).flatMap((one) => parseSender(one) ?? []);
