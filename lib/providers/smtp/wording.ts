/** How relays word a refusal. They bend the codes, so these are read first. Addresses are taken out beforehand. */

const anyOf = (...phrases: string[]): RegExp => new RegExp(phrases.join("|"), "i");

/** The connection has carried all that it may. Another will do. */
export const CONNECTION_SPENT = anyOf(
  String.raw`\b(?:messages?|mails?|transactions?)\b.{0,30}\b(?:per|this|one|single|current|same) (?:smtp )?(?:connection|session)`,
  String.raw`\b(?:connection|session)(?:'s)? (?:message|mail|transaction) limit`,
);

export const QUOTA_SPENT = anyOf(
  String.raw`\b(?:daily|monthly) (?:\w+ ){0,3}(?:quota|limit)|credits exceeded|sending (?:is )?(?:paused|suspended)`,
  // Microsoft 365: the day's recipients, the sending mailbox's own storage, and its throttles on repeated errors.
  String.raw`SubmissionQuotaExceeded|STOREDRV\.Submission.{0,60}QuotaExceeded|\b5\.2\.25[1345]\b|\b5\.1\.90\b`,
  // Microsoft 365's limits and blocks on a whole tenant, and Gmail's daily limit.
  String.raw`\b5\.7\.(?:23[23]|70[58])\b|\b5\.4\.5\b`,
);

/** Zoho's words, and other hosts', for an account that they have stopped. */
export const ACCOUNT_STOPPED = anyOf(
  String.raw`unusual sending activity|\b(?:outgoing|outbound) (?:\w+ )?(?:is |has been )?(?:blocked|suspended|disabled)`,
  String.raw`\byour (?:\w+ )?account (?:\w+ ){0,3}(?:suspended|blocked|disabled|locked)`,
);

/** This sender or its domain may not send here. Another may. */
export const SENDER_REFUSED = anyOf(
  // Postfix, Exim, Sendmail and RFC 3463.
  String.raw`sender (?:address )?(?:rejected|refused|denied)|sender verif|domain of sender|not owned by|\b[45]\.1\.[78]\b`,
  // SES, SendGrid, Mailgun, Postmark and Resend, and others in their words.
  "(?<!recipient )(?:address|domain|sender|identity) (?:is |was |has )?(?:not (?:been |yet )?(?:verified|confirmed)|unverified)",
  "verified sender|sender signature|unverified (?:sender|domain|from)",
  String.raw`\b(?:sender|from)(?: address| domain)? (?:is )?not (?:allowed|authori[sz]ed|permitted)|to send (?:\w+ )?(?:as|from)\b`,
  // Microsoft 365, Google Workspace's relay and Zoho.
  String.raw`SendAsDenied|\b5\.2\.252\b|\b5\.7\.(?:60|750)\b|for one of the domains|relaying disallowed as`,
);

export const NOT_SIGNED_IN = anyOf(String.raw`access denied: user|\b5\.7\.57\b|authentication (?:is )?required`);

/** Postfix says these at RCPT, whoever the recipient is. */
export const HOST_REFUSED = anyOf(
  String.raw`client host (?:rejected|\S+ blocked)|helo command rejected|invalid credentials for relay`,
  "relay(?:ing)? (?:access )?(?:denied|not permitted)|unable to relay",
);

/** Postfix's words for a rule about the recipient, whatever reason the rule gives. */
export const RECIPIENT_REFUSED = anyOf("recipient address rejected");
/** The recipient's own quota, which may be a daily one. Microsoft 365 uses this code for the sender's mailbox too. */
export const MAILBOX_FULL = /^\d{3}[ -][45]\.2\.2\b(?!.*STOREDRV)/is;

export const GREYLISTED = anyOf("gr[ae]y[ -]?list");
/** Gmail's words for one mailbox that gets too much, which are no word on our rate. */
export const RECIPIENT_BUSY = anyOf("receiving mail (?:too|at a rate)", "over ?quota|mailbox (?:is )?(?:full|busy)");
/** What mailbox providers tell a sending server, which a relay only passes on: Microsoft, Gmail, Yahoo and Postfix. */
export const FAR_END = anyOf(
  String.raw`reputation|\b4\.7\.(?:28|65\d)\b|unsolicited mail|\[TS\w{0,2}\d+\]|\bhost \S+ said:`,
  String.raw`\b(?:recipient|destination|remote|receiving)(?:'s)? (?:domain|server|host|mx)\b|\bto (?:this|that) domain`,
);
export const TOO_FAST = anyOf(
  String.raw`\brate\b|ratelimit|throttl|too (?:many|much|fast|quickly)|slow down|(?:relay|connections?|thread) limit`,
);
export const RELAY_TROUBLE = anyOf(
  "local (?:error|problem)|system (?:storage|problem)|server (?:is )?(?:too )?busy|service (?:un|not )available",
  String.raw`internal (?:server )?error|\b4\.4\.[25]\b`,
);
export const TOO_LARGE = anyOf(String.raw`5\.2\.3\b|5\.3\.4|too (?:large|big)|size`);
