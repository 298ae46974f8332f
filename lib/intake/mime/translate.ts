import { hash, randomUUID } from "node:crypto";
import { type Address, formatSender } from "@/lib/base/address";
import type { Submission } from "@/lib/intake/messages/create";
import type { Named } from "@/lib/intake/messages/recipients";
import type { Context } from "@/lib/ledger/context";
import type { RecipientKind } from "@/lib/policy/vocabulary";
import { readBody } from "./body";
import { MailHeaders } from "./headers";
import { readParts } from "./parts";
import { cannotKeep } from "./text";

export interface Transaction {
  stream: string;
  /** From MAIL FROM, where it may be empty. */
  sender: string;
  recipients: Address[];
  raw: Buffer;
}

function oneAddress(headers: MailHeaders, name: string): Named | undefined {
  const [first, second] = headers.addresses(name.toLowerCase());
  if (second) throw cannotKeep(`The header ${name} has several addresses, and only one can be passed on.`);
  if (!first && headers.text(name.toLowerCase())) throw cannotKeep(`The header ${name} has no address.`);
  return first;
}

/** The same bytes to the same envelope are a client repeating itself, if a Message-ID makes them one mail's. */
function keyOf({ vault }: Context, headers: MailHeaders, { stream, sender, recipients, raw }: Transaction): string {
  const given = headers.text("idempotency-key");
  if (given) return given;
  if (!headers.text("message-id")) return `smtp:${randomUUID()}`;
  const envelope = [stream, sender, ...recipients.map(({ folded }) => folded).sort()];
  return `smtp:${vault.hash("key", `${envelope.join(" ")} ${hash("sha256", raw)}`)}`;
}

/** What a mail that came by SMTP asks for: one message, or one for each address if all are blind copies. */
export async function translateMail(ctx: Context, transaction: Transaction): Promise<Submission[]> {
  const root = await readParts(transaction.raw);
  const headers = new MailHeaders(root);
  const [from, sender, replyTo] = ["From", "Sender", "Reply-To"].map((name) => oneAddress(headers, name));
  if (sender && sender.folded !== from?.folded)
    throw cannotKeep("A Sender header that differs from From cannot be passed on. Leave it out.");
  const content = {
    stream: transaction.stream,
    from: from ? formatSender(from) : transaction.sender || undefined,
    replyTo: replyTo && formatSender(replyTo),
    subject: headers.text("subject"),
    headers: headers.chosen(),
    accountId: headers.text("x-sendledger-account"),
    reference: headers.text("x-sendledger-reference"),
    ...(await readBody(root)),
  };

  // The envelope decides who is mailed, and the headers only how they are shown.
  const recipients = new Map(transaction.recipients.map((address) => [address.folded, address]));
  const shown = (["to", "cc"] as const).flatMap((kind) => headers.addresses(kind).map((one) => ({ ...one, kind })));
  const mailedAs = (kind: RecipientKind): string[] =>
    shown.filter((one) => one.kind === kind && recipients.has(one.folded)).map(formatSender);
  const blind = [...recipients.values()]
    .filter(({ folded }) => !shown.some((one) => one.folded === folded))
    .sort((a, b) => (a.folded < b.folded ? -1 : 1));
  const onlyShown = shown
    .filter(({ folded }) => !recipients.has(folded))
    .map(({ kind, name, address }) => ({ kind, name, address }));
  const relayed = { onlyShown, incidentalHeaders: headers.incidental(), traceparent: headers.traceparent };
  const key = keyOf(ctx, headers, transaction);

  if (blind.length < recipients.size) {
    const [to, cc] = [mailedAs("to"), mailedAs("cc")];
    const lists = { to: to.length > 0 ? to : undefined, cc, bcc: blind.map(({ address }) => address) };
    return [{ key, relayed, request: { ...content, ...lists } }];
  }
  return blind.map(({ address, folded }) => ({
    key: blind.length === 1 ? key : `${key.slice(0, 180)}:${ctx.vault.hash("key", `${key} ${folded}`).slice(0, 16)}`,
    relayed,
    // With nobody else to show, it can be an ordinary mail, which every provider carries.
    request: { ...content, [shown.length === 0 ? "to" : "bcc"]: address },
  }));
}
