import { SECOND } from "@/lib/base/clock";
import { readBounce } from "@/lib/policy/bounce";
import type { Outcome } from "@/lib/policy/vocabulary";
import { replyWithoutAnswer } from "../http/reply";
import type { Reply } from "../provider";

/** The fields of nodemailer's errors that we read. */
export interface SmtpFailure {
  message: string;
  code?: string;
  command?: string;
  response?: string;
  responseCode?: number;
}

// Providers' relays bend the codes, so a few texts come first.
const SPENT_OR_UNVERIFIED =
  /daily (message|sending|user sending) (quota|limit)|credits exceeded|address is not verified|verified sender identity/i;
const TOO_FAST = /\brate\b|throttl|too (many|fast|quickly)|slow down/i;
const TOO_LARGE = /5\.2\.3|5\.3\.4|too (large|big)|size/i;

function outcomeOfRefusal(status: number, { code, command = "", response = "" }: SmtpFailure): Outcome {
  if (SPENT_OR_UNVERIFIED.test(response)) return "account";
  if (/on probation/i.test(response)) return "throttled";
  if (status < 500) return TOO_FAST.test(response) ? "throttled" : "unavailable";
  if (code === "EAUTH" || status === 530 || /access denied: user/i.test(response)) return "auth";
  if (code === "ETLS") return "unavailable";
  if (command !== "RCPT TO" && TOO_LARGE.test(response)) return "invalid_request";
  // Before a recipient is named, a refusal can only be about our host or our sender.
  if (!["RCPT TO", "DATA"].includes(command) || /\b5\.1\.[78]\b/.test(response)) return "account";
  if (readBounce({ smtp: status, diagnostic: response }) === "invalid_recipient") return "invalid_recipient";
  return status <= 504 || status === 555 || /^\d{3}[ -]5\.[56]\./.test(response) ? "invalid_request" : "refused";
}

/** nodemailer gives the same error whether or not the server holds the mail, so the caller says if any of it left. */
export function replyOfFailure(failure: SmtpFailure, hasLeft: boolean): Reply {
  const { message, code, command, response = message, responseCode: status = 0 } = failure;
  if (status >= 400 && status < 600) {
    // SMTP has no Retry-After. Mailgun's relay states a wait in words.
    const waitMs = Number(/enabled in (\d{1,6}) seconds/i.exec(response)?.[1]) * SECOND || null;
    return { ...replyWithoutAnswer(outcomeOfRefusal(status, failure), response), status, waitMs };
  }
  if (hasLeft) return replyWithoutAnswer("unknown", `The mail left, but no reply came: ${message}`);
  if (code === "EAUTH" || code === "ENOAUTH") return replyWithoutAnswer("auth", message);
  if (command === "API" && (code === "EENVELOPE" || code === "EMESSAGE")) {
    return replyWithoutAnswer("invalid_request", message);
  }
  return replyWithoutAnswer("unavailable", `The mail never left: ${message}`);
}
