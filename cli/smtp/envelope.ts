import type { SMTPServerSession } from "smtp-server";
import { parseAddress } from "@/lib/base/address";
import type { Transaction } from "@/lib/intake/mime/translate";
import { Refusal } from "./replies";

export const MOST_IN_ENVELOPE = 1000;

/**
 * The envelope of a mail whose every recipient was taken. Python's smtplib, and Django with it, report success when
 * only some were refused, so then the mail is refused too. The library notes its last refusal in `error`.
 */
export function wholeEnvelope({ envelope, error = "" }: SMTPServerSession): Pick<Transaction, "sender" | "recipients"> {
  if (error.startsWith("452"))
    throw new Refusal(
      "554 5.5.3",
      `A mail may have ${MOST_IN_ENVELOPE} recipients. Nobody was mailed: send it in parts.`,
    );
  if (/^(501|553)/.test(error))
    throw new Refusal("554 5.1.3", "An address in RCPT TO is not usable. Nobody was mailed: send it again without.");
  return {
    sender: envelope.mailFrom ? envelope.mailFrom.address : "",
    recipients: envelope.rcptTo.flatMap(({ address }) => parseAddress(address) ?? []),
  };
}
