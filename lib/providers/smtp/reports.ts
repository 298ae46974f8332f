import type { Email } from "postal-mime";
import { readBounce } from "@/lib/policy/bounce";
import { readTag } from "@/lib/policy/request";
import type { EventType } from "@/lib/policy/vocabulary";
import { type EventFields, eventOf, table } from "../common/events";
import { isSameSecret } from "../common/signatures";
import type { Provider, ProviderEvent } from "../provider";
import { withoutComments } from "./comments";

export const TAG_HEADER = "X-Sendledger-Id";

const DELIVERY_STATUS = /^message\/(global-)?delivery-status$/;
const FEEDBACK = /^message\/feedback-report$/;
const RETURNED = /^(message|text)\/(rfc822|global)(-headers?)?$/;
/** A mail has 50 addresses at most, though a relay may expand one to a list. */
const MOST_RECIPIENTS = 200;
const BLANK_LINE = /\r?\n(?:[ \t]*\r?\n)+/;

const typeOfAction = table<EventType>({
  failed: "failed",
  delayed: "deferred",
  delivered: "delivered",
  relayed: "accepted",
  expanded: "accepted",
});

async function parse(raw: string | Buffer): Promise<Email> {
  const { default: PostalMime } = await import("postal-mime");
  return PostalMime.parse(raw, { forceRfc822Attachments: true, attachmentEncoding: "utf8" });
}

const valuesOf = ({ headers }: Email, name: string): string[] =>
  headers.filter(({ key }) => key === name.toLowerCase()).map(({ value }) => value.trim());

/** `rfc822; ann@example.com` and `smtp; 550 …` start with what kind of thing follows. */
const withoutKind = (value: string): string => value.replace(/^[\w-]+\s*;\s*/, "");
function bare(field: string): string {
  const value = withoutComments(field);
  return /<([^<>]*)>/.exec(value)?.[1] ?? withoutKind(value);
}
const firstWord = (value = ""): string => /^[\w-]*/.exec(withoutComments(value))?.[0].toLowerCase() ?? "";

/** RFC 3464: one group of fields for each recipient. */
function findingsInStatus(group: Email): EventFields[] {
  const [label, [status]] = [firstWord(valuesOf(group, "Action")[0]), valuesOf(group, "Status")];
  const type = typeOfAction(label);
  if (!type) return [];
  const [final] = valuesOf(group, "Final-Recipient").map(bare);
  const [original] = valuesOf(group, "Original-Recipient").map(bare);
  const [said] = valuesOf(group, "Diagnostic-Code").map(withoutKind);
  const diagnostic = said ?? status;
  const own = { type, label, diagnostic, recipient: final ?? original, failure: readBounce({ status, diagnostic }) };
  if (!original || own.recipient?.toLowerCase() === original.toLowerCase()) return [own];
  // It was forwarded, and the end of that road says nothing against the address that we mailed.
  return [own, { ...own, recipient: original, failure: "refused" }];
}

/** RFC 5965. Other kinds of feedback, such as `not-spam` and `auth-failure`, are no complaint. */
function findingsInFeedback(fields: Email, returned: Email): EventFields[] {
  const label = firstWord(valuesOf(fields, "Feedback-Type")[0]);
  if (label !== "abuse" && label !== "fraud") return [];
  const named = valuesOf(fields, "Original-Rcpt-To").map(bare);
  const recipients = named.length > 0 ? named : (returned.to ?? []).map(({ address }) => address);
  // Most mailbox providers hide the address (RFC 6590). The mail's id may still tell whose it was.
  if (recipients.length === 0) return [{ type: "complained", label }];
  return recipients.map((recipient) => ({ type: "complained", label, recipient, presumed: named.length === 0 }));
}

/** Our own Message-ID starts with the tag. */
const tagIn = (returned: Email): string | undefined =>
  [
    ...valuesOf(returned, TAG_HEADER),
    ...valuesOf(returned, "Message-ID").map((id) => bare(id).replace(/@.*/, "")),
  ].find(readTag);

/** What a delivery report or a complaint says of the mail that it returns. Any other mail says nothing. */
export async function eventsInReport(raw: Buffer): Promise<ProviderEvent[]> {
  const report = await parse(raw);
  const groupsIn = (type: RegExp, most: number): Promise<Email[]> => {
    const part = report.attachments.find(({ mimeType }) => type.test(mimeType));
    return Promise.all((part ? String(part.content).trim().split(BLANK_LINE, most) : []).map(parse));
  };
  const [returned] = await groupsIn(RETURNED, 1);
  const tag = returned && tagIn(returned);
  if (!tag) return [];
  const findings = [
    ...(await groupsIn(DELIVERY_STATUS, MOST_RECIPIENTS)).flatMap(findingsInStatus),
    ...(await groupsIn(FEEDBACK, 1)).flatMap((fields) => findingsInFeedback(fields, returned)),
  ];
  const occurredAt = Date.parse(report.date ?? "") || null;
  return findings
    .slice(0, MOST_RECIPIENTS)
    .map((one) => eventOf([tag, one.label, one.recipient?.toLowerCase(), one.diagnostic], { ...one, tag, occurredAt }));
}

/** The token shows only that the relay passed the mail on. Anyone can write to the return path. */
export function reportReader(secret: string): Provider["readWebhook"] {
  return async ({ headers, body }) => {
    const token = /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1] ?? "";
    if (!isSameSecret(token, secret)) return null;
    // The parser throws past its limits on nesting and headers, and an error would have the relay bring the mail again.
    return { events: await eventsInReport(body).catch(() => []), hearsay: true };
  };
}
