import { BAD_SYNTAX, NO_SUCH_DOMAIN, NO_SUCH_MAILBOX, OTHER_CAUSE, SENDER_FAULT } from "./bounce-wording";

export interface Bounce {
  /** The three-digit reply code, if it is known apart from the text. */
  smtp?: number | string | null;
  /** The enhanced status code of RFC 3463, likewise. */
  status?: string | null;
  diagnostic?: string | null;
}

// The lookarounds keep both patterns out of IP addresses and version numbers.
const ENHANCED_CODE = /(?<![\w.])[45]\.\d{1,3}\.\d{1,3}(?!\.?\d)/g;
const REPLY_CODE = /(?:^|[:;] ?)([45][0-5]\d)(?=[ :-]|$)/;

/** No such mailbox, no such domain, moved without forwarding (RFC 3463), and a null MX (RFC 7505). */
const GONE = new Set(["5.1.1", "5.1.2", "5.1.6", "5.1.10"]);
/** Temporary, policy, the sender's own address, and a mailbox that is full or a message that is too large for it. */
const NEVER_THE_ADDRESS = /^4\.|^5\.7\.|^5\.1\.[78]$|^5\.2\.[23]$|^5\.3\.4$/;

/** Leaves only the server's own words: an address such as `spam@` or a quoted mail must not pass for a cause. */
function wordsOf(diagnostic: string): string {
  const [own = ""] = diagnostic.slice(0, 2000).toLowerCase().split("original message:");
  return own
    .split(/\s+/)
    .map((word) => (/^<?https?:/.test(word) ? "" : word.replace(/[^<>:;()]*@[^<>:;()]*/g, "")))
    .join(" ")
    .replace(/\b[45]\d\d[ -]#?[45]\.\d+\.\d+/g, " ")
    .replace(/’/g, "'")
    .replace(/[\s_]+/g, " ");
}

/**
 * Whether a failure says that the mailbox or its domain does not exist. Anything short of that is `refused`, since a
 * wrong suppression is the worse error. Null means that it gives neither a code nor a cause: a bare bounce.
 */
export function readBounce({ smtp, status, diagnostic }: Bounce): "invalid_recipient" | "refused" | null {
  const text = diagnostic ?? "";
  const replyCode = String(smtp ?? REPLY_CODE.exec(text)?.[1] ?? "");
  const codes = `${status ?? ""} ${text}`.match(ENHANCED_CODE) ?? [];
  const words = wordsOf(text);

  if (replyCode.startsWith("4") || codes.some((code) => NEVER_THE_ADDRESS.test(code))) return "refused";
  if (SENDER_FAULT.test(words) || OTHER_CAUSE.test(words)) return "refused";
  if (replyCode === "556" || codes.some((code) => GONE.has(code))) return "invalid_recipient";
  if (BAD_SYNTAX.test(words)) return "refused";
  if (NO_SUCH_MAILBOX.test(words) || NO_SUCH_DOMAIN.test(words)) return "invalid_recipient";
  return replyCode.startsWith("5") || codes.length > 0 ? "refused" : null;
}
