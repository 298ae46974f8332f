import type { DeliveryRow } from "@/db/schema/messages";
import type { Content } from "@/lib/ledger/messages/content";
import { scopeOf } from "@/lib/policy/scope";
import type { Mail, Provider, Reply } from "@/lib/providers/provider";

/** The content as one item carries it: to these deliveries alone. */
export function addressedTo(content: Content, members: readonly DeliveryRow[]): Content {
  const { mail, deliveryIds } = content;
  if (!deliveryIds) return content;
  // Guard: a retry mails only its own addresses.
  const isMailed = (index: number): boolean => members.some(({ id }) => id === deliveryIds[index]);
  const everyone = mail.recipients ?? [];
  const recipients = everyone.filter((_, index) => isMailed(index));
  const left = everyone.filter(({ kind }, index) => kind !== "bcc" && !isMailed(index));
  return {
    ...content,
    mail: {
      ...mail,
      to: recipients[0]?.address ?? mail.to,
      recipients,
      onlyShown: [...left, ...(mail.onlyShown ?? [])],
    },
    deliveryIds: deliveryIds.filter((_, index) => isMailed(index)),
  };
}

/** The mail, with those of its incidental headers that this provider can carry. */
export function mailFor(provider: Provider, { mail, incidentalHeaders = {} }: Content): Mail {
  let carried = mail;
  for (const [name, value] of Object.entries(incidentalHeaders)) {
    const more = { ...carried, headers: { ...carried.headers, [name]: value } };
    if (!provider.refuses(more)) carried = more;
  }
  return carried;
}

export interface RepliesByAddress {
  /** About every address that has no refusal of its own. */
  common: Reply;
  refusals: Map<string, Reply>;
  /** The request was refused for other addresses' sake, so the rest have not been judged. */
  blameless: boolean;
}

/** Tells apart what a reply says of each address. A bad mailbox that it does not name is nobody's. */
export function repliesByAddress({ refused, ...reply }: Reply, { recipients = [] }: Mail): RepliesByAddress {
  if (recipients.length <= 1) return { common: reply, refusals: new Map(), blameless: false };
  const named = new Set(
    reply.body
      .toLowerCase()
      .split(/[\s<>,;:"()[\]\\]+/)
      .map((word) => word.replace(/^'|['.]+$/g, "")),
  );
  const blames = (address: string): boolean =>
    !refused && scopeOf(reply) === "recipient" && named.has(address.toLowerCase());
  const refusals = recipients.flatMap(({ address }): [string, Reply][] => {
    const own = blames(address) ? reply : refused?.find((one) => one.address === address)?.reply;
    return own ? [[address, own]] : [];
  });
  return {
    common: reply.outcome === "invalid_recipient" ? { ...reply, outcome: "refused" } : reply,
    refusals: new Map(refusals),
    blameless: !refused && refusals.length > 0,
  };
}
