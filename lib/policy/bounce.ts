import {
  AFTERMATH,
  BAD_SYNTAX,
  GONE_WITH_CODE,
  INVALID_MAILBOX,
  NO_SUCH_DOMAIN,
  NO_SUCH_MAILBOX,
  OTHER_CAUSE,
  PREAMBLE,
  SENDER_FAULT,
} from "./bounce-wording";

export interface Bounce {
  /** The three-digit reply code, if it is known apart from the text. */
  smtp?: number | string | null;
  /** The enhanced status code of RFC 3463, likewise. */
  status?: string | null;
  diagnostic?: string | null;
}

const LONGEST_TEXT = 2000;

// The lookarounds keep these patterns out of IP addresses and version numbers.
export const ENHANCED_CODE = /(?<![\w.])[45]\.\d{1,3}\.\d{1,3}(?!\.?\d)/g;
const REPLY_CODE = /(?:^|[:;] ?)([45][0-5]\d)(?=[ :-]|$)/;
const NEXT_REPLY = /\s(?=[45][0-5]\d[ -])/;
/** Exchange names its causes like hosts, as in RESOLVER.ADR.RecipNotFound. */
const HOST_NAME = /^\W*(?!resolver\.)[\w=-]+(?:\.[\w-]+)*\.[a-z]{2,}\b/;

/** No such mailbox, no such domain, moved without forwarding (RFC 3463), and a null MX (RFC 7505). */
const GONE = /^(?:556|5\.1\.(?:1|2|6|10))$/;
/** Temporary, policy, the sender's own address, and a mailbox that is full or a message that is too large for it. */
const NEVER_THE_ADDRESS = /^4|^5\.7\.|^5\.1\.[78]$|^5\.2\.[23]$|^5\.3\.4$/;
const SYNTAX_CODE = /^(?:50[0-4]|555|5\.1\.3|5\.5\.[24])$/;

/** Some reports quote a whole session. A deferral that a refusal then ended, and what followed it, are not the cause. */
function withoutOtherReplies(text: string, replyCode: string): string {
  const replies = text.split(NEXT_REPLY);
  const deciding = replies.findIndex((reply) => reply.startsWith(replyCode));
  return replies
    .filter((reply, index) => (index < deciding ? !/^4\d\d/.test(reply) : index === deciding || !AFTERMATH.test(reply)))
    .join(" ");
}

/** Leaves only the server's own words: `spam@`, a host named `filter` or a quoted mail must not pass for a cause. */
export function wordsOf(text: string): string {
  const [own = ""] = text.split(/original message:|how to fix it/);
  return own
    .split(/\s+/)
    .map((word) => (/^<?https?:/.test(word) ? "" : word.replace(/[^<>:;()]*@[^<>:;()]*/g, "").replace(HOST_NAME, "")))
    .join(" ")
    .replace(/\b[45]\d\d[ -]#?[45]\.\d+\.\d+/g, " ")
    .replace(/’/g, "'")
    .replace(/[\s_]+/g, " ")
    .replace(PREAMBLE, "");
}

function saysGone(codes: readonly string[], words: string): boolean {
  if (codes.some((code) => GONE.test(code) || GONE_WITH_CODE.get(code)?.test(words))) return true;
  if (BAD_SYNTAX.test(words)) return false;
  if (NO_SUCH_MAILBOX.test(words) || NO_SUCH_DOMAIN.test(words)) return true;
  return INVALID_MAILBOX.test(words) && !codes.some((code) => SYNTAX_CODE.test(code));
}

/**
 * Whether a failure says that the mailbox or its domain does not exist. Anything short of that is `refused`, since a
 * wrong suppression is the worse error. Null means that it gives neither a code nor a cause: a bare bounce.
 */
export function readBounce({ smtp, status, diagnostic }: Bounce): "invalid_recipient" | "refused" | null {
  const whole = (diagnostic ?? "").slice(0, LONGEST_TEXT).toLowerCase();
  const replyCode = smtp ? String(smtp) : REPLY_CODE.exec(whole)?.[1];
  const text = replyCode ? withoutOtherReplies(whole, replyCode) : whole;
  const codes = [...(replyCode ? [replyCode] : []), ...(`${status ?? ""} ${text}`.match(ENHANCED_CODE) ?? [])];
  const words = wordsOf(text);

  if (codes.some((code) => NEVER_THE_ADDRESS.test(code))) return "refused";
  if (SENDER_FAULT.test(words) || OTHER_CAUSE.test(words)) return "refused";
  if (saysGone(codes, words)) return "invalid_recipient";
  return codes.length > 0 || BAD_SYNTAX.test(words) ? "refused" : null;
}
