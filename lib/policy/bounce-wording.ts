/** How mail servers word a refusal. Each list is matched against lower-case text with addresses taken out. */

const anyOf = (...phrases: string[]): RegExp => new RegExp(phrases.join("|"));

const MAILBOX = "(?:user(?: ?name)?|recipients?|mail ?box|account|address(?:ee)?|alias|local[ -]?part|e-?mail|person)";
const DOMAIN = "(?:domain(?: name)?|host(?: ?name)?|mx(?: records?)?)";
const FEW_WORDS = String.raw`(?:\W+\w+){0,6}?\W+`;
const DOES_NOT_EXIST = "(?:do(?:es)? ?n[o']t exist|no longer exists?|not exist(?:ing|ent)?|non-?existent)";
const NOT_FOUND = "(?:not (?:be |been )?found|(?:could|can|was|is) ?n[o']t (?:be )?found)";

/** The refusal is about us: our address, host, reputation or authentication. It often sounds like an unknown user. */
export const SENDER_FAULT = anyOf(
  String.raw`\bsender\b(?! note)|\bmail from\b|\bfrom:? (?:address|header|domain|field)|return[ -]path|reverse[ -]path`,
  String.raw`\b(?:sending|originating|source|client|your) (?:ip|host|domain|server|mta|network)\b`,
  String.raw`\b(?:helo|ehlo|ptr|rdns|spf|dkim|dmarc|tls|starttls)\b|reverse (?:dns|lookup|host)|your host ?name`,
  "authenticat|not authori[sz]ed|unauthori[sz]ed",
);

/** Causes that leave the mailbox in existence. Any of them overrules a code or a phrase that says otherwise. */
export const OTHER_CAUSE = anyOf(
  String.raw`\bfull\b|quota|storage|disk space|out of space|insufficient|exceed|\btoo (?:large|big|long|many|fast|much)`,
  String.raw`disabled|suspend|inactive|deactivat|not active|frozen|\blocked|expired|dormant`,
  String.raw`spam|\bblock(?:ed|ing|list)|black ?list|deny ?list|\b(?:rbl|dnsbl)\b|reputation|\bbanned|abuse|unsolicited`,
  String.raw`\bpolic(?:y|ies)|virus|malware|phish|\bcontent\b|attachment|\bfilter|prohibited|not (?:allowed|permitted)`,
  String.raw`\brelay(?:ing)? (?:access )?(?:denied|not)|(?:not|unable to|no) relay|rcpthosts`,
  String.raw`temporar|try (?:again )?later|gr[ae]y ?list|\brate\b|throttl|timed? ?out|\bloop`,
);

export const NO_SUCH_MAILBOX = anyOf(
  String.raw`\b(?:unknown|invalid|non-?existent|unrecogni[sz]ed|no such|no valid|not a (?:valid|known)) (?:\w+ ){0,2}${MAILBOX}\b`,
  String.raw`\b${MAILBOX}\W+(?:(?:is|was) )?(?:unknown|invalid|not (?:known|valid|recogni[sz]ed|listed|registered))`,
  String.raw`\b${MAILBOX}${FEW_WORDS}(?:${DOES_NOT_EXIST}|${NOT_FOUND})`,
  String.raw`\bno (?:mail ?box|user|account|recipient)s? (?:here|found|by|with|named|exists?)|\bno mail ?box\b`,
  String.raw`(?:do(?:es)? ?n[o']t have an?|(?:could|can) ?n[o']t find|unable to find) (?:\S+ ){0,2}${MAILBOX}\b`,
  String.raw`\b${MAILBOX} (?:has )?moved|no longer (?:on (?:this |the )?server|valid|here)|not our customer`,
  "recip(?:ient)?notfound|unrout(?:e)?able address",
);

export const NO_SUCH_DOMAIN = anyOf(
  String.raw`\b(?:unknown|non-?existent|no such|unrout(?:e)?able) (?:\w+ )?${DOMAIN}\b`,
  String.raw`\b${DOMAIN}\W+(?:is )?unknown|\b${DOMAIN}${FEW_WORDS}(?:${DOES_NOT_EXIST}|${NOT_FOUND})`,
  String.raw`nxdomain|null mx|\bno mx\b|\b${DOMAIN}${FEW_WORDS}(?:does not accept|accepts no) (?:any )?(?:e-?)?mail\b(?! from)`,
);

/** A refusal of how the address or the command is written proves nothing about a mailbox. */
export const BAD_SYNTAX = anyOf("syntax|malformed|illegal|parse|parsing|format|character");
