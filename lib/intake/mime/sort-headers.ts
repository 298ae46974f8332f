import { formatSender, oneLine, parseAddress, parseSender, type Sender } from "@/lib/base/address";
import { partiesIn } from "./addresses";
import { holdsIds, idsIn, standardValue } from "./header-values";
import { isHarmlessOrder, steersProvider, steersRelay } from "./steering";
import { cannotKeep, readWords } from "./text";

/** These describe the bytes as they came, or their way here, and the provider writes its own. */
const REWRITTEN =
  /^(mime-version|content-(?!language$).*|received|return-path|dkim-signature|arc-.*|authentication-results|x-sendledger-id|traceparent|tracestate)$/i;
/** A client adds these by itself, and anew when it sends again. */
const INCIDENTAL = /^(date|message-id|x-mailer|user-agent|content-language)$/i;
const LABEL =
  /^(x-.*|sender|auto-submitted|precedence|errors-to|organization|importance|priority|keywords|comments|thread-(index|topic)|feedback-id|accept-?language|delivered-to)$/i;

export const isRewritten = (name: string): boolean => REWRITTEN.test(name);

/** A mail means the same to its reader without it. */
export const isLabel = (name: string): boolean => LABEL.test(name);

/** Every value of one header. */
export interface Header {
  name: string;
  values: string[];
}

export interface SortedHeaders {
  /** Those that the sender chose, such as `In-Reply-To` and `List-Id`. */
  chosen: Record<string, string | string[]>;
  incidental: Record<string, string>;
  /** The names of those that the sender chose, and that cannot go on. */
  dropped: string[];
}

function onlyPartyIn(values: readonly string[]): Sender | undefined {
  const [first, second] = partiesIn(values.join(", "), readWords);
  const parsed = second ? null : parseAddress(first?.address ?? "");
  return parsed ? { name: first?.name ?? null, address: parsed.address } : undefined;
}

function isDropped({ name, values }: Header): boolean {
  if (holdsIds(name)) return idsIn(values.join(" ")).length === 0;
  if (/^resent-/i.test(name)) throw cannotKeep(`The header ${name} cannot be passed on. Send it as a new mail.`);
  if (!steersProvider(name) && !values.some((value) => steersRelay(name, value))) return false;
  if (values.every((value) => isHarmlessOrder(name, value))) return true;
  throw cannotKeep(
    `The header ${name} tells a provider whom to mail, what, when or whether, and Sendledger cannot follow it. Leave it out.`,
  );
}

/** Decides what becomes of the headers that other software wrote, beside those that are fields of a message. */
export function sortHeaders(headers: readonly Header[], from = ""): SortedHeaders {
  const chosen = new Map<string, string | string[]>();
  const incidental = new Map<string, string>();
  const dropped: string[] = [];
  for (const { name, values: written } of headers) {
    const values = [...new Set(written.map(oneLine))].filter(Boolean);
    const [first, second] = values;
    if (!first || isRewritten(name)) continue;
    if (name.toLowerCase() === "sender") {
      const sender = onlyPartyIn(values);
      if (!sender) dropped.push(name);
      else if (sender.address.toLowerCase() !== parseSender(from)?.address.toLowerCase())
        chosen.set(name, formatSender(sender));
    } else if (isDropped({ name, values })) dropped.push(name);
    else if (INCIDENTAL.test(name)) incidental.set(name, standardValue(name, first));
    else chosen.set(name, second && !holdsIds(name) ? values : values.join(" "));
  }
  return { chosen: Object.fromEntries(chosen), incidental: Object.fromEntries(incidental), dropped };
}
