import { ENHANCED_CODE, wordsOf } from "./bounce";

/** Why a mail server turned mail away from a mailbox that exists, and who can mend it. */
export interface RefusalCause {
  /** Completes "It was turned away because …". */
  because: string;
  mender: "recipient" | "their_admin" | "us" | "time" | "unknown";
  /** For an operator. */
  remedy: string;
  /** For the recipient: the cause, and what they can do. */
  told: string;
}

interface Known extends RefusalCause {
  codes?: RegExp;
  words: RegExp;
}

const OURS = "That is for us to fix, and nothing is wrong with your address.";

/** The first that fits counts. Words come before codes, because many servers give 5.7.1 or 5.0.0 for everything. */
const CAUSES = {
  authentication: {
    codes: /^[45]\.7\.(?:2[0-7]|509|515)$/,
    words: /\b(?:spf|dkim|dmarc|ptr|rdns)\b|reverse (?:dns|lookup)|unauthenticated/,
    because: "our mail failed their server's check of the sender (SPF, DKIM, DMARC or reverse DNS)",
    mender: "us",
    remedy: "Only on-call can mend this, in our DNS or at the provider. Until then it would be refused again.",
    told: `it could not confirm that the email came from us. ${OURS}`,
  },
  rate: {
    codes: /^4\.7\.28$/,
    words: /\brate\b|too (?:many|fast|quickly)|throttl/,
    because: "their server is limiting how fast it takes mail",
    mender: "time",
    remedy: "It passes by itself, so send it again later. If it goes on, tell on-call.",
    told: "it was getting too much mail at once. Nothing is wrong with your address.",
  },
  too_large: {
    codes: /^[45]\.(?:2\.3|3\.4)$/,
    words: /(?:message|mail|size) (?:\w+ ){0,2}too (?:large|big)|message (?:size|length)|size limit/,
    because: "it is larger than their server takes",
    mender: "us",
    remedy: "The app must send a smaller one. This one would be refused again.",
    told: `it was too large. ${OURS}`,
  },
  mailbox_full: {
    codes: /^[45]\.2\.2$/,
    words: /\bfull\b|quota|storage|disk space|out of space/,
    because: "their mailbox is full",
    mender: "recipient",
    remedy: "Only they can mend this. Ask them to make room, and then send it again.",
    told: "your mailbox is full. Please make some room and tell us.",
  },
  mailbox_disabled: {
    codes: /^5\.2\.1$/,
    words:
      /(?:account|mail ?box|user|recipient|address)\b.{0,40}(?:disabled|suspended|deactivated|frozen|\blocked|inactive|not active)/,
    because: "their mailbox is disabled",
    mender: "recipient",
    remedy: "Only they or their mail provider can mend this. Otherwise they need another address in the app.",
    told: "your mailbox is switched off. Please ask your mail provider about it, or give us another address.",
  },
  reputation: {
    codes: /^5\.7\.(?:511|6[0-4]\d|708)$/,
    words:
      /(?:block|black|deny) ?list|\b(?:rbl|dnsbl)\b|spamhaus|spamcop|reputation|blocked using|\bbanned|\b(?:ip|host|network)\b.{0,40}(?:blocked|listed)/,
    because: "their server does not trust the server or domain that we send from",
    mender: "us",
    remedy: "Only on-call can mend this, with the provider or by sending through another.",
    told: `it does not accept mail from our mail service at the moment. ${OURS}`,
  },
  content: {
    codes: /^5\.6\./,
    words: /spam|unsolicited|virus|malware|phish|\bcontent\b|attachment/,
    because: "their server took it for spam, or objected to its content",
    mender: "us",
    remedy: "Tell on-call, who can look at the template. They may also be able to allow our sender.",
    told: "its filter took the email for unwanted mail. Adding us to your allowed senders may help.",
  },
  sender: {
    codes: /^[45]\.1\.[78]$/,
    words: /sender(?:'s)? (?:address|domain|verif)|\bmail from\b|\bfrom:? (?:address|domain)|return[ -]path/,
    because: "their server refused the address that we send from",
    mender: "us",
    remedy: "Only on-call can mend this, in the sender's settings.",
    told: `it did not accept the address that we send from. ${OURS}`,
  },
  policy: {
    codes: /^5\.7\./,
    words: /\bpolic(?:y|ies)|\brules?\b|prohibited|not (?:allowed|permitted|authori[sz]ed)|\bblocked\b|access denied/,
    because: "a rule on their mail server does not allow it",
    mender: "their_admin",
    remedy: "Whoever runs their mail must allow our sender. Then send it again.",
    told: "one of its rules does not allow it. Please ask whoever runs your email to allow mail from us, and tell us.",
  },
} as const satisfies Record<string, Known>;

const UNSTATED: RefusalCause = {
  because: "of something that their mail server did not make clear",
  mender: "unknown",
  remedy: "Its timeline has all that was said. Sending it again may work; if not, tell on-call.",
  told: "of a reason that it did not make clear.",
};

export function readRefusal(diagnostic: string | null | undefined): RefusalCause {
  const text = (diagnostic ?? "").slice(0, 2000).toLowerCase();
  const [words, codes] = [wordsOf(text), text.match(ENHANCED_CODE) ?? []];
  const causes = Object.values(CAUSES);
  return (
    causes.find((cause) => cause.words.test(words)) ??
    causes.find((cause) => codes.some((code) => cause.codes.test(code))) ??
    UNSTATED
  );
}

interface Said {
  attempts: readonly { round: number; outcome: string | null; body: string | null }[];
  events: readonly { round: number | null; failure: string | null; diagnostic: string | null }[];
}

/** What was said when this round of a message was refused, whether at once or in a later event. */
export function refusalIn(round: number, { attempts, events }: Said): RefusalCause {
  const event = events.findLast((one) => one.round === round && one.failure !== null && one.diagnostic);
  const attempt = attempts.findLast((one) => one.round === round && one.outcome === "refused");
  return readRefusal(event?.diagnostic ?? attempt?.body);
}
