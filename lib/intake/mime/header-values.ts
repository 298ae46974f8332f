import libmime from "libmime";
import { formatSender, parseAddress, parseSender, type Sender } from "@/lib/base/address";
import { partiesIn } from "./addresses";
import { readWords } from "./text";

const HOLDS_IDS = /^(message-id|in-reply-to|references)$/i;
const HOLDS_ADDRESSES =
  /^(sender|disposition-notification-to|return-receipt-to|errors-to|mail-(followup|reply)-to|x-original-(from|sender))$/i;
const HOLDS_LINKS = /^list-/i;
const ASCII = /^[ -~]*$/;
/** An id in brackets, a comment, a quoted phrase or a bare word. */
const ID_TOKEN = /<([^<>]*)>|\([^()]*\)|"[^"]*"|([^\s<>(),;"]+)/g;

export const holdsIds = (name: string): boolean => HOLDS_IDS.test(name);

/** Clients write ids with commas, comments, no brackets or two pairs, and fold or encode the long ones. */
export function idsIn(value: string): string[] {
  const text = readWords(value);
  return [...text.matchAll(ID_TOKEN)]
    .map(([, enclosed, bare = ""]) => enclosed ?? (bare.includes("@") || !text.includes("<") ? bare : ""))
    .flatMap((id) => (id.trim() ? `<${id.replace(/\s/g, "")}>` : []));
}

const encoded = (phrase: string): string => libmime.encodeWord(phrase, "B", 52);

function inAscii({ name, address }: Sender): string {
  const own = parseAddress(address)?.address ?? address;
  return name && !ASCII.test(name) ? `${encoded(name)} <${own}>` : formatSender({ name, address: own });
}

/** Only the name before a list's id may be encoded, and a link has escapes of its own. */
const withPlainLinks = (value: string): string =>
  value
    .replace(/<[^<>]*>/g, (link) => link.replace(/\s/g, "").replace(/[^\p{ASCII}\p{Cs}]+/gu, encodeURIComponent))
    .replace(/^[^<]+?(?= ?<)/, (name) => (ASCII.test(name) ? name : encoded(name.replace(/^"(.*)"$/, "$1"))));

/**
 * A header's value in the form that every provider passes on unchanged. One that meets other text than ASCII encodes
 * all of it, and a reader then finds no id, address or link there.
 */
export function standardValue(name: string, value: string): string {
  if (holdsIds(name)) return idsIn(value).join(" ") || value;
  if (ASCII.test(value) && !value.includes("=?")) return value;
  if (HOLDS_LINKS.test(name)) return withPlainLinks(readWords(value));
  const parties = HOLDS_ADDRESSES.test(name) ? partiesIn(value, readWords).filter(({ address }) => address) : [];
  return parties.map(inAscii).join(", ") || value;
}

/** `Name <address>` with the name as text, for a client that has already encoded it for a header. */
export function withReadName(text: string): string {
  const party = text.includes("=?") ? parseSender(text) : null;
  return party?.name ? formatSender({ name: readWords(party.name), address: party.address }) : text;
}
