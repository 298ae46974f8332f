import type { Content } from "@/lib/ledger/content";
import type { Leased } from "@/lib/ledger/lease";
import { scopeOf } from "@/lib/policy/scope";
import type { Mail, Provider, Reply } from "@/lib/providers/provider";

/** One address's own answer, where a request had several. */
export interface Refusal {
  deliveryId: string;
  address: string;
  reply: Reply;
}

/** The content as one request carries it: to its lead and these followers alone. */
export function addressedTo(content: Content, lead: Leased, followerIds: readonly string[]): Content {
  const { mail, deliveryIds } = content;
  if (!deliveryIds) return content;
  const isMailed = (index: number): boolean => [lead.id, ...followerIds].includes(deliveryIds[index] ?? "");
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
    // The caller's key went with the first envelope.
    idempotencyKey: lead.copyOf ? `sl:${lead.id}:1` : content.idempotencyKey,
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

export interface Answers {
  /** About every address that has no refusal of its own. */
  reply: Reply;
  refusals: Refusal[];
  /** The request was refused for other addresses' sake, so these have not been judged. */
  blameless: boolean;
}

/** Tells apart what a reply says of each address. A bad mailbox that it does not name is nobody's. */
export function answersIn({ refused, ...reply }: Reply, { mail, deliveryIds = [] }: Content): Answers {
  const everyone = (mail.recipients ?? []).map(({ address }, index) => ({
    address,
    deliveryId: deliveryIds[index] ?? "",
  }));
  if (everyone.length <= 1) return { reply, refusals: [], blameless: false };
  const named = new Set(
    reply.body
      .toLowerCase()
      .split(/[\s<>,;:"()[\]\\]+/)
      .map((word) => word.replace(/^'|['.]+$/g, "")),
  );
  const blames = (address: string): boolean =>
    !refused && scopeOf(reply) === "recipient" && named.has(address.toLowerCase());
  const refusals = everyone.flatMap((one) => {
    const own = blames(one.address) ? reply : refused?.find(({ address }) => address === one.address)?.reply;
    return own ? { ...one, reply: own } : [];
  });
  return {
    reply: reply.outcome === "invalid_recipient" ? { ...reply, outcome: "refused" } : reply,
    refusals,
    blameless: !refused && refusals.length > 0,
  };
}
