import { hash, randomUUID } from "node:crypto";
import { type Address, formatSender, parseAddress } from "@/lib/base/address";
import type { Relayed } from "@/lib/intake/messages/prepare";
import type { Addressee } from "@/lib/intake/messages/recipients";
import type { Context } from "@/lib/ledger/context";
import { readBody } from "./body";
import { MailHeaders } from "./headers";
import { readParts } from "./parts";
import { senderOf } from "./sender";
import { sortHeaders } from "./sort-headers";
import { asLiteral } from "./text";

export interface Transaction {
  stream: string;
  /** From MAIL FROM, where it may be empty. */
  sender: string;
  recipients: Address[];
  raw: Buffer;
}

/** A mail that came by SMTP, in a message's terms. */
export interface Translation {
  key: string;
  /** The sender chose the key, so it may come again with another envelope. */
  hasOwnKey: boolean;
  /** A request for a message, less its recipients. */
  content: object;
  relayed: Omit<Relayed, "onlyShown">;
  /** Everyone in `To` and `Cc`, mailed or not. */
  shown: Addressee[];
  /** Everyone in the envelope: those who are shown in their order, and then the blind copies. */
  recipients: Addressee[];
}

/** The same bytes to the same envelope are a client repeating itself, if a Message-ID makes them one mail's. */
function keyFor({ vault }: Context, headers: MailHeaders, { stream, sender, recipients, raw }: Transaction): string {
  if (!headers.raw("message-id")) return `smtp:${randomUUID()}`;
  const envelope = [stream, sender, ...recipients.map(({ folded }) => folded).sort()];
  return `smtp:${vault.hash("key", `${envelope.join(" ")} ${hash("sha256", raw)}`)}`;
}

/** The envelope decides who is mailed, and the headers only how they are shown. */
function addresseesIn(envelope: readonly Address[], shown: readonly Addressee[]): Addressee[] {
  const blind = new Map(envelope.map((address) => [address.folded, address]));
  const seen = shown.filter(({ folded }) => blind.delete(folded));
  const sorted = [...blind.values()].sort((a, b) => (a.folded < b.folded ? -1 : 1));
  return [...seen, ...sorted.map((address): Addressee => ({ ...address, name: null, kind: "bcc" }))];
}

export async function translateMail(ctx: Context, transaction: Transaction): Promise<Translation> {
  const root = await readParts(transaction.raw);
  const headers = new MailHeaders(root);
  const from = senderOf(headers, transaction.sender);
  const { chosen, incidental, dropped } = sortHeaders(headers.others(), from);
  const replyTo = headers.addresses("reply-to");
  if (headers.parties("reply-to").some(({ address }) => !parseAddress(address))) dropped.push("Reply-To");
  const shown = (["to", "cc"] as const).flatMap((kind) => headers.addresses(kind).map((one) => ({ ...one, kind })));
  const subject = headers.text("subject");
  const ownKey = headers.text("idempotency-key");
  return {
    key: ownKey ?? keyFor(ctx, headers, transaction),
    hasOwnKey: ownKey !== undefined,
    content: {
      stream: transaction.stream,
      from,
      replyTo: replyTo.length > 1 ? replyTo.map(formatSender) : replyTo[0] && formatSender(replyTo[0]),
      subject: subject && asLiteral(subject),
      headers: chosen,
      accountId: headers.text("x-sendledger-account"),
      reference: headers.text("x-sendledger-reference"),
      ...(await readBody(root)),
    },
    relayed: { incidentalHeaders: incidental, droppedHeaders: dropped, traceparent: headers.traceparent },
    shown,
    recipients: addresseesIn(transaction.recipients, shown),
  };
}
