import { readBounce, wordsOf } from "@/lib/policy/bounce";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { lookUp, wordOf } from "./words";

// Works out what a list's row says of its address. A word that is not here is not guessed at.

/** `bounce` does not say of which kind, and `subscribed` is any good standing. */
type Meaning = SuppressionReason | "bounce" | "soft" | "subscribed";

const MEANINGS: Record<Meaning, string> = {
  invalid_recipient: "invalid recipient, invalid, hard, hard bounce, hard bounced, permanent bounce, bounce rule",
  bounce: "bounce, bounces, bounced, undeliverable, unzustellbar",
  soft: "soft, soft bounce, soft bounced, transient, deferred, temporary bounce, temporary failure",
  complaint: `complaint, complaints, complained, spam, spam complaint, spam report, spam reported, marked as spam,
    marked spam, reported as spam, reported spam, flagged as spam, junk, marked as junk, abuse report, beschwerde`,
  unsubscribe: `unsubscribe, unsubscribes, unsubscribed, unsub, opt out, opted out, global unsubscribe, list unsubscribe,
    unsubscribe link, abgemeldet, abmeldung, abbestellt, désabonné, désinscrit`,
  manual: "manual, manual suppression, manually added, added by hand, custom, manuell",
  subscribed: `subscribed, resubscribed, active, opt in, opted in, valid, deliverable, delivered, aktiv, abonniert,
    angemeldet, actif, abonné, activo, suscrito`,
};

export const meaningOf = lookUp(MEANINGS);

const SMTP_CODE = /^(smtp;\s*)?([45]\d\d|[45]\.\d+\.\d+)\b/i;
const SMTP_REPLY = /^(smtp;\s*)?([45]\d\d[ -]#?)?[45]\.\d+\.\d+ \S/i;
const TEMPORARY_CODE = /^(smtp;\s*)?(4\d\d|4\.\d+\.\d+)\b/i;
const FULL =
  /(mail ?box|inbox)[ _-]?(is )?full|full (mail ?box|inbox)|over[ _-]?quota|quota[ _-]?exceeded|\b5\.2\.2\b/i;

/** The second test leaves out the addresses in the text. */
const saysFull = (text = ""): boolean => FULL.test(text) && FULL.test(wordsOf(text.toLowerCase()));

/** Whether a cell gives a reason by itself, whatever its column is called. */
export const givesReason = (cell: string): boolean =>
  meaningOf(cell) !== undefined || SMTP_REPLY.test(cell) || saysFull(cell);

const flagNamed = lookUp({ yes: "true, yes, y, 1, x, ja, wahr", no: "false, no, n, 0, nein, falsch" });

/** A column such as `Unsubscribed`, whose cells say yes or no. */
export const isFlagColumn = (header: string, cells: readonly string[]): boolean =>
  meaningOf(header) !== undefined && cells.length > 0 && cells.every(flagNamed);

/** What a row's flags say, as the word that a status column would hold. */
export function wordOfFlags(flags: readonly { header: string; cell: string }[]): string | undefined {
  const against = flags.filter(({ header }) => meaningOf(header) !== "subscribed");
  const raised = against.find(({ cell }) => flagNamed(cell) === "yes");
  const unclear = flags.find((flag) =>
    against.includes(flag) ? flag.cell && !flagNamed(flag.cell) : flagNamed(flag.cell) !== "yes",
  );
  if (raised) return raised.header;
  if (unclear) return `${unclear.header}: ${unclear.cell}`;
  return flags.length > 0 ? "subscribed" : undefined;
}

/** A `hint` comes from a column that is named neither as a reason nor as a status, and counts after those. */
export type ReasonCells = Partial<Record<"reason" | "status" | "hint" | "code" | "diagnostic" | "origin", string>>;

/** Why a row adds nothing. Only a `problem` is a fault in the row. A `title` is no row of the list at all. */
export interface Skip {
  skip: "problem" | "subscribed" | "title";
  message: string;
}

export const problem = (message: string): Skip => ({ skip: "problem", message });

/** Without a `reason`, the row gives none, or gives the `unknownWord`. */
export interface Reading {
  reason?: SuppressionReason;
  unknownWord?: string;
  diagnostic: string | null;
}

const SOFT = problem("A soft bounce passes, so it makes no permanent entry.");

const isBlank = (text: string): boolean => ["", "na", "none", "null"].includes(wordOf(text));

/** A row in good standing, whichever reason the import was told to give. */
export function readStanding({ reason = "", status = "", hint = "" }: ReasonCells): Skip | undefined {
  const said = [reason, status].filter(givesReason);
  const meanings = (said.length > 0 ? said : [hint]).map(meaningOf);
  if (!meanings.includes("subscribed")) return undefined;
  return meanings.some((meaning) => meaning !== "subscribed") || meaningOf(hint) === "unsubscribe"
    ? problem("This row is in good standing, yet gives a reason to suppress it. To do that, take out its status.")
    : { skip: "subscribed", message: "This address is in good standing, so it is passed over." };
}

export function readReason(row: ReasonCells): Reading | Skip {
  const { reason = "", status = "", hint = "", code = "", origin = "" } = row;
  const named = [reason, status, hint].map(meaningOf).find((meaning) => meaning && meaning !== "subscribed");
  // SendGrid's "reason" is the mail server's reply.
  const diagnostic = row.diagnostic || [reason, hint].find((text) => text && !meaningOf(text)) || null;
  const replies = [code, status, reason, hint, row.diagnostic ?? ""];
  if (named === "soft") return SOFT;
  if (named === "bounce") {
    const passes = replies.some((text) => meaningOf(text) === "soft" || saysFull(text) || TEMPORARY_CODE.test(text));
    return passes ? SOFT : { reason: "invalid_recipient", diagnostic };
  }
  // Postmark calls it manual even when the recipient asked.
  if (named === "manual" && wordOf(origin) === "recipient") return { reason: "unsubscribe", diagnostic };
  if (named && named !== "subscribed") return { reason: named, diagnostic };

  if (replies.some((text) => SMTP_CODE.test(text))) {
    return readBounce({ smtp: code || null, status, diagnostic }) === "invalid_recipient"
      ? { reason: "invalid_recipient", diagnostic }
      : problem(
          "This bounce does not say that the mailbox is gone. To suppress it anyway, give the row the reason manual.",
        );
  }
  if (replies.some(saysFull)) return SOFT;
  const words = [status, reason, hint].filter((text) => text && !isBlank(text) && !meaningOf(text));
  if (words.some((text) => readBounce({ diagnostic: text }) === "invalid_recipient"))
    return { reason: "invalid_recipient", diagnostic };
  return { unknownWord: words[0], diagnostic };
}
