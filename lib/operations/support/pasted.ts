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

const withoutMarks = (text: string): string => text.replace(/^[\s<(["'“‘`*#]+|[\s>)\]"'”’`*.,;:!?]+$/g, "");

/** The text as an id: as it is, and without the quotes and the punctuation around it. */
export const wholeIds = (text: string): string[] => [...new Set([text, withoutMarks(text)])].filter(Boolean);

/** The ids that may stand in a longer text: what follows a label, as in `Order ORD-1042`, and each word with a digit. */
export function idsWithin(text: string): string[] {
  const words = text.split(/[\s:=]+/).filter(Boolean);
  const afterLabel = [/[:=#](.+)/.exec(text)?.[1] ?? "", words.slice(1).join(" ")];
  const readings = [...afterLabel, ...words.filter((word) => /\d/.test(word))].map(withoutMarks);
  return [...new Set(readings)].filter(Boolean).slice(0, MOST_READINGS);
}
