import { parseSenders } from "@/lib/base/address";
import { otherAddressBlamed } from "@/lib/policy/blame";
import { readBounce } from "@/lib/policy/bounce";
import { parseSpokenWait } from "@/lib/policy/retry-after";
import type { Scope } from "@/lib/policy/scope";
import type { Outcome } from "@/lib/policy/vocabulary";
import { domainOf } from "../common/adapter";
import { replyWithoutAnswer } from "../http/reply";
import type { Mail, Reply } from "../provider";
import * as says from "./wording";

/** The fields of nodemailer's errors that we read. */
export interface SmtpFailure {
  message: string;
  code?: string;
  command?: string;
  response?: string;
  responseCode?: number;
}

type Parties = Pick<Mail, "from" | "to" | "replyTo"> & { returnPath?: string };
type Reading = [outcome: Outcome, scope: Scope];

interface Refusal {
  status: number;
  /** nodemailer's name for the command that was answered. */
  stage: string;
  response: string;
  /** The response without addresses, since `rate@` or `greylist@` must not pass for a cause. */
  words: string;
  /** Whose address the response is about, if not the recipient's. */
  blames: "sender" | "replyTo" | "other" | null;
  /** It names the recipient's domain apart from their address, or is what a mailbox provider tells senders. */
  fromFarEnd: boolean;
}

function partyBlamed(response: string, mail: Parties | undefined): Refusal["blames"] {
  const blamed = mail && otherAddressBlamed(response, mail.to);
  if (!blamed) return null;
  const is = (parties?: string): boolean =>
    parseSenders(parties).some(({ address }) => address.toLowerCase() === blamed);
  if (is(mail.from) || is(mail.returnPath)) return "sender";
  return is(mail.replyTo) ? "replyTo" : "other";
}

/** The sender's own domain may stand in any reply, as the name of the account. */
function namesRecipientDomain(words: string, mail: Parties | undefined): boolean {
  const domain = mail && domainOf(mail.to).toLowerCase();
  if (!domain || domain === domainOf(mail.from).toLowerCase()) return false;
  return words
    .toLowerCase()
    .split(/\.?(?:[\s,;:()[\]<>"']+|$)/)
    .includes(domain);
}

const hasRecipient = ({ stage }: Refusal): boolean => stage === "RCPT TO" || stage === "DATA";

function readTemporary(refusal: Refusal): Reading {
  const { status, stage, words } = refusal;
  const trouble: Reading = [says.TOO_FAST.test(words) ? "throttled" : "unavailable", "provider"];
  if (status === 421 || /^\d{3}[ -]#?4\.3\./.test(words)) return trouble;
  if (hasRecipient(refusal) && (says.GREYLISTED.test(words) || says.RECIPIENT_BUSY.test(words)))
    return ["deferred", "recipient"];
  const isOwnTrouble = says.RELAY_TROUBLE.test(words) && !says.RECIPIENT_REFUSED.test(words);
  if (trouble[0] === "throttled" || isOwnTrouble || says.HOST_REFUSED.test(words)) return trouble;
  if (refusal.blames === "sender" || says.SENDER_REFUSED.test(words)) return ["unavailable", "sender"];
  // After the content, only a code for the address or the mailbox, or a filter's "come back later", is about this mail.
  const isDeferral = stage === "RCPT TO" || (stage === "DATA" && /^\d{3}[ -]4\.(?:[12]\.|7\.1\b)/.test(words));
  return isDeferral ? ["deferred", "recipient"] : trouble;
}

function readPermanent(refusal: Refusal): Reading {
  const { status, stage, response, words, blames } = refusal;
  if (says.ACCOUNT_STOPPED.test(words)) return ["account", "provider"];
  if (stage !== "RCPT TO" && says.TOO_LARGE.test(words)) return ["invalid_request", "message"];
  // SES in its sandbox says "not verified" of a recipient too, and then lists that address alone.
  if (/identities failed/i.test(words) && blames === null && response !== words) return ["account", "message"];
  if (says.SENDER_REFUSED.test(words)) return ["account", "sender"];
  if (says.HOST_REFUSED.test(words)) return ["account", "provider"];
  if (stage === "MAIL FROM" || blames === "sender") return ["account", "sender"];
  if (!hasRecipient(refusal)) return ["account", "provider"];
  if (blames === "replyTo") return ["invalid_request", "message"];
  if (!blames && readBounce({ smtp: status, diagnostic: response }) === "invalid_recipient")
    return ["invalid_recipient", "recipient"];
  const isMalformed = status <= 504 || status === 555 || /^\d{3}[ -]5\.[56]\./.test(response);
  return [isMalformed ? "invalid_request" : "refused", "message"];
}

function readRefusal(refusal: Refusal, code: string | undefined): Reading {
  const { status, words, fromFarEnd } = refusal;
  if (status < 500 && hasRecipient(refusal) && fromFarEnd) return ["deferred", "recipient"];
  if (says.QUOTA_SPENT.test(words) && !says.MAILBOX_FULL.test(words)) return ["account", "provider"];
  if (/on probation/i.test(words)) return ["throttled", "provider"];
  if (status < 500) return readTemporary(refusal);
  if (code === "EAUTH" || status === 530 || says.NOT_SIGNED_IN.test(words)) return ["auth", "provider"];
  return code === "ETLS" ? ["unavailable", "provider"] : readPermanent(refusal);
}

/** nodemailer gives the same error whether or not the server holds the mail, so the caller says if any of it left. */
export function replyOfFailure(failure: SmtpFailure, hasLeft: boolean, mail?: Parties): Reply {
  const { message, code, command: stage = "", response = message, responseCode: status = 0 } = failure;
  if (status >= 400 && status < 600) {
    const [own = ""] = response.slice(0, 2000).split(/original message:/i);
    const words = own.replace(/[^\s<>]{1,64}@[^\s<>]+/g, "");
    const fromFarEnd = says.FAR_END.test(words) || namesRecipientDomain(words, mail);
    const blames = partyBlamed(own, mail);
    const [outcome, scope] = readRefusal({ status, stage, response: own, words, blames, fromFarEnd }, code);
    // SMTP has no Retry-After, but some relays state a wait in words.
    const waitMs = status < 500 || outcome === "throttled" ? parseSpokenWait(words) : null;
    return { ...replyWithoutAnswer(outcome, response), status, scope, waitMs };
  }
  if (hasLeft) return replyWithoutAnswer("unknown", `The mail left, but no reply came: ${message}`);
  if (code === "EAUTH" || code === "ENOAUTH") return replyWithoutAnswer("auth", message);
  if (stage === "API" && (code === "EENVELOPE" || code === "EMESSAGE")) {
    return replyWithoutAnswer("invalid_request", message);
  }
  return replyWithoutAnswer("unavailable", `The mail never left: ${message}`);
}

/** Whether a failure on a connection that has carried mail says only that this connection is over. */
export function endsConnection({ command, response = "", responseCode }: SmtpFailure, hasLeft: boolean): boolean {
  if (!responseCode) return !hasLeft && command === "CONN";
  return says.CONNECTION_SPENT.test(response) || (responseCode === 421 && command !== "DATA" && !hasLeft);
}
