import { type Address, parseAddress } from "@/lib/base/address";

const MOST_READINGS = 6;

const addressAt = (word: string): Address | null =>
  parseAddress(word.replace(/^['`*]+/, "").replace(/\?.*$|[.!'`*]+$/, ""));

/**
 * The addresses that text pasted from a ticket may stand for, the likeliest first. It may have a name, a handle,
 * brackets, `mailto:`, quotes, a full stop, or a stray space anywhere.
 */
export function addressesIn(text: string): Address[] {
  const plain = text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replaceAll("’", "'")
    .replace(/%40|\s*[[(]at[\])]\s*/gi, "@");
  const phrases = plain.split(/[<>()[\],;:"“”‘]+/).filter((phrase) => phrase.includes("@"));
  const readings = [
    ...phrases.map((phrase) => phrase.replace(/\s+/g, "")),
    ...phrases.flatMap((phrase) => phrase.split(/\s+/)),
    ...phrases.flatMap((phrase) => phrase.replace(/\s*([@.])\s*/g, "$1").split(/\s+/)),
    ...phrases.flatMap((phrase) => phrase.replace(/\s*@\s*/g, "@").split(/\s+/)),
  ];
  const found = new Map(readings.flatMap((word) => addressAt(word) ?? []).map((address) => [address.folded, address]));
  return [...found.values()].slice(0, MOST_READINGS);
}
