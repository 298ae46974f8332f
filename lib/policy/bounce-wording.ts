/** How mail servers word a refusal. Each list is matched against lower-case text without addresses or host names. */

const anyOf = (...phrases: string[]): RegExp => new RegExp(phrases.join("|"));

const MAILBOX = "(?:user(?: ?name)?|recipients?|mail ?box|account|address(?:ee)?|alias|local[ -]?part|e-?mail|person)";
const DOMAIN = "(?:domain(?: name)?|hosts?(?: ?name)?|mx(?: records?)?)";
const FEW_WORDS = String.raw`(?:\W+\w+){0,6}?\W+`;
const DOES_NOT_EXIST = "(?:do(?:es)? ?n[o']t exist|no longer exists?|not exist(?:s|ing|ent)?|non-?existent)";
const NOT_FOUND = "(?:not (?:be |been )?found|(?:could|can|was|is) ?n[o']t (?:be )?(?:found|located))";
const CANNOT_FIND = "(?:(?:could|can) ?n[o']t|unable to) (?:find|locate)";

/** What gateways put before a reply that they pass on, whatever that reply says. */
export const PREAMBLE = /unknown address error|invalid address, error code/g;

/** In a transcript, the replies to commands that were already on their way when the recipient was refused. */
export const AFTERMATH = anyOf("need rcpt", "rcpt first", "error: no valid recipients", "too many errors");

/** The refusal is about us: our address, host, reputation or authentication. It often sounds like an unknown user. */
export const SENDER_FAULT = anyOf(
  String.raw`\bsenders?\b(?! note)|\bmail from\b|\bfrom:? (?:address|header|domain|field)|return[ -]path|reverse[ -]path`,
  String.raw`\b(?:sending|originating|source|client|your) (?:ip|host|domain|server|mta|network)\b`,
  String.raw`\b(?:helo|ehlo|ptr|rdns|spf|dkim|dmarc|tls|starttls)\b|reverse (?:dns|lookup|host)|(?:your host ?|my )name`,
  "authenticat|not authori[sz]ed|unauthori[sz]ed|permission|initial connection|refused to talk",
);

/** Causes that leave the mailbox in existence. Any of them overrules a code or a phrase that says otherwise. */
export const OTHER_CAUSE = anyOf(
  String.raw`\bfull\b|quota|storage|disk space|out of space|insufficient|exceed|\btoo (?:large|big|long|many|fast|much)`,
  String.raw`disabled|suspend|deactivat|frozen|\blocked|expired|dormant|(?:account|mail ?box|user) (?:is )?(?:inactive|not active)`,
  String.raw`spam|\bblock(?:ed|ing|list)|black ?list|deny ?list|\b(?:rbl|dnsbl)\b|reputation|\bbanned|abuse|unsolicited`,
  String.raw`\bpolic(?:y|ies)|virus|malware|phish|\bcontent\b|attachment|\bfilter|prohibited|not (?:allowed|permitted)`,
  String.raw`\brelay(?:ing)? (?:access )?(?:denied|not)|(?:not|unable to|no) relay|rcpthosts`,
  // A resolver reports a passing failure as "not found, try again".
  String.raw`temporar|try (?:again )?later|not found, try again|servfail|gr[ae]y ?list|\brate\b|throttl|timed? ?out|\bloop`,
  // The program that files the mail broke, and its complaint may be about a system user or a file.
  "procmail|maildrop|pipe to|mailer error|command (?:died|not found)|no such file|(?:could|can) ?n[o']t (?:create|open|write)",
);

export const NO_SUCH_MAILBOX = anyOf(
  String.raw`\b(?:unknown|non-?existent|unrecogni[sz]ed|no such|not a known) (?:\w+ ){0,2}${MAILBOX}\b`,
  String.raw`\b${MAILBOX}\W+(?:(?:is|was) )?(?:unknown|not (?:known|recogni[sz]ed|listed|registered|present))`,
  String.raw`\b${MAILBOX}${FEW_WORDS}(?:${DOES_NOT_EXIST}|${NOT_FOUND})|wasn't found at`,
  String.raw`\bno (?:mail ?box|user|account|recipient)s? (?:here|found|by|with|named|exists?)|\bno mail ?box\b`,
  String.raw`(?:do(?:es)? ?n[o']t have an?|${CANNOT_FIND}) (?:\S+ ){0,2}${MAILBOX}\b`,
  String.raw`\b${MAILBOX} (?:has )?moved|no longer (?:on (?:this |the )?server|valid|here)|not our (?:customer|user)`,
  String.raw`recip(?:ient)?notfound|unrout(?:e)?able address|not listed in (?:\w+ ){0,4}(?:directory|address book)`,
  "(?:utilisateur|destinataire) inconnu|(?:benutzer|empfänger) unbekannt|unbekannter (?:benutzer|empfänger)",
  "(?:usuario|destinatario) (?:desconocido|inexistente)|(?:ユーザー?|宛先).{0,60}(?:見つかりません|存在しません)|用户不存在",
);

/** "Invalid" is said of a mailbox that does not exist, and of an address that is badly written. */
export const INVALID_MAILBOX = anyOf(
  String.raw`\b(?:invalid|no valid|not a valid) (?:\w+ ){0,2}${MAILBOX}\b`,
  String.raw`\b${MAILBOX}\W+(?:(?:is|was) )?(?:invalid|not valid)`,
);

export const NO_SUCH_DOMAIN = anyOf(
  String.raw`\b(?:unknown|non-?existent|no such|unrout(?:e)?able|${CANNOT_FIND}) (?:\w+ )?${DOMAIN}\b`,
  String.raw`\b${DOMAIN}\W+(?:is )?unknown|\b${DOMAIN}${FEW_WORDS}(?:${DOES_NOT_EXIST}|${NOT_FOUND})`,
  String.raw`nxdomain|null ?mx|\bno mx\b|indicated no smtp service`,
  String.raw`\b${DOMAIN}${FEW_WORDS}(?:does not accept|accepts no) (?:any )?(?:e-?)?mail\b`,
);

/** Words that mean a missing mailbox or domain only beside this one enhanced code. */
export const GONE_WITH_CODE: ReadonlyMap<string, RegExp> = new Map([
  // "Unable to route", when the name itself is blamed.
  ["5.4.4", new RegExp(String.raw`\b(?:invalid|illegal|bad) ${DOMAIN}`)],
  // Exchange Online, for an address that is not in the domain's directory.
  ["5.4.1", /recipient address rejected: access denied/],
  // Outlook.com. Under any other code these are RFC 5321's words for "not found" and for policy alike.
  ["5.5.0", /requested action not taken: mailbox unavailable/],
]);

/** A refusal of how the address or the command is written proves nothing about a mailbox. */
export const BAD_SYNTAX = anyOf(String.raw`syntax|malformed|illegal|pars(?:e|ing)|\bformat|character|rfc ?\d`);
