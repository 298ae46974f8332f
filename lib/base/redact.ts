/** The most of a provider's reply that is stored. */
export const BODY_LIMIT_BYTES = 4096;

// Providers echo text as it is, or escaped for JSON, a URL or HTML. Bounded repeats keep each match linear.
const AT = String.raw`(?:@|%40|%2540|\\+u0040|&#0*64;|&#x0*40;|&commat;)`;
const ADDRESS = new RegExp(String.raw`[\p{L}\p{N}!#$%&'*+/=?^_{|}~.;-]{1,128}${AT}(?=[\p{L}\p{N}\\%])`, "giu");
const HAS_AT = new RegExp(AT, "i");
const LINK = /(https?(?::|%3A)(?:\\*\/|%2F){2}[\w.:-]+)(?:[/?#%]|\\+\/)(?:[^\s"<>\\]|\\+[/u])*/gi;
const OUR_SECRET = /\b(?:slv|slk|whsec)_[\w+/=-]{16,}/g;
const CREDENTIAL = /\b(Bearer|Basic) +[\w.~+/=-]{12,}/g;
const URL_PASSWORD = /(:\/\/[^\s:/@]{1,256}:)[^\s/@]{1,256}@/g;
/** A provider may repeat the subject in its reply, which everyone can read and which outlasts the content. */
const SUBJECT = /("subject"\s*:\s*")(?:[^"\\]|\\.)*/gi;
const HIDDEN: [RegExp, string][] = [
  [LINK, "$1/[hidden]"],
  [OUR_SECRET, "[hidden]"],
  [CREDENTIAL, "$1 [hidden]"],
  [SUBJECT, "$1[hidden]"],
];

/** Takes addresses, links, tokens and the given secrets out of text that will be stored or logged. */
export function redact(text: string, secrets: readonly string[] = []): string {
  let clean = text;
  for (const secret of secrets) {
    if (secret.length >= 4) clean = clean.replaceAll(secret, "[hidden]");
  }
  // Nearly every reply has nothing to hide, and a search costs less than a replacement that finds nothing.
  for (const [pattern, replacement] of HIDDEN) {
    if (clean.search(pattern) >= 0) clean = clean.replace(pattern, replacement);
  }
  return HAS_AT.test(clean) ? clean.replace(URL_PASSWORD, "$1***@").replace(ADDRESS, "***@") : clean;
}

/** As `redact`, for an error of ours. What it offers as an example, after "such as", is nobody's. */
export function redactBesideExamples(message: string): string {
  return message
    .split(/(?<=such as |example\.com>? or )((?:[A-Z]\w* ){0,2}<?(?:\w+@|https:\/\/(?:\w+\.)?)example\.com\b\S*)/)
    .map((part, index) => (index % 2 === 0 ? redact(part) : part))
    .join("");
}

/** Postgres text holds neither NUL nor half of a surrogate pair, which a cut can also leave. */
export const storableText = (text: string, length: number): string => text.slice(0, length).replace(/[\0\p{Cs}]/gu, "");

/** A provider's id for a mail, the same from its reply and from its events. */
export const storableId = (id: string | null | undefined): string | null => (id && storableText(id, 500)) || null;

/** A reply as it is stored: redacted first, so that the cut cannot leave half of a secret unrecognised. */
export function storableBody(body: string, secrets: readonly string[] = []): string {
  const clean = redact(storableText(body, BODY_LIMIT_BYTES * 4), secrets);
  if (Buffer.byteLength(clean) <= BODY_LIMIT_BYTES) return clean;
  return new TextDecoder().decode(Buffer.from(clean).subarray(0, BODY_LIMIT_BYTES), { stream: true });
}

/** A word with a digit in it, digits in groups, a run of capitals, or a word longer than any that a person would write. */
const CODE = /\b(?:\d{3}[ -]\d{3,}|(?=[\w-]{0,200}\d)\w{4}[\w-]*|[A-Z]{6,}|[\w-]{20,})\b/g;

/** For text that may quote secret mail, whose codes are known only by their look. Status codes stay. */
export const withoutCodes = (text: string): string => text.replace(CODE, "[hidden]");
