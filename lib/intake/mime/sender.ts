import { formatSender, parseAddress } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import type { MailHeaders } from "./headers";
import { cannotKeep, readWords } from "./text";

/** What a machine calls itself when it has no name that others know. */
const isLocal = (domain: string): boolean => !domain.includes(".") || domain.endsWith(".localdomain");

/** The name in `root (Cron Daemon)`, `Shop <root>` or `My Shop`. One word alone is an account, such as `www-data`. */
function nameIn(headers: MailHeaders): string | null {
  const [party] = headers.parties("from");
  const written = headers.raw("from");
  const comment = /^[^\s"]+ \((.+)\)$/.exec(written)?.[1];
  if (comment) return readWords(comment);
  return /^[\w.-]+$/.test(written) ? null : (party?.name ?? null);
}

/** `From`, or the envelope's sender where that has no full address. With neither, it is left to the stream. */
export function senderOf(headers: MailHeaders, envelopeSender: string): string | undefined {
  const [from, second] = headers.addresses("from");
  if (second) throw cannotKeep("The header From has several addresses, and only one can be passed on.");
  const envelope = parseAddress(envelopeSender);
  if (from && !isLocal(from.domain)) return formatSender(from);
  // A full address that cannot be used is still the one that was meant.
  if (!from && headers.parties("from").some(({ address }) => /@.+\./.test(address)))
    throw new Problem("invalid_address", "The header From has an address that is not usable.");
  if (envelope && !isLocal(envelope.domain)) return formatSender({ name: nameIn(headers), address: envelope.address });
  if (envelopeSender && !envelope && !from)
    throw new Problem("invalid_address", "Neither the header From nor MAIL FROM has a usable address.");
  return undefined;
}
