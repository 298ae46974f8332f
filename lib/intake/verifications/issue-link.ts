import type { LinkRow, VerificationEnvelope } from "@/db/schema/verifications";
import { mailboxOf } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { newToken } from "@/lib/base/ids";
import { addressInput } from "@/lib/base/parse";
import { type Prepared, prepareMessage } from "@/lib/intake/messages/prepare";
import { storeMessages } from "@/lib/intake/messages/store";
import type { Context } from "@/lib/ledger/context";
import { insertLinks } from "@/lib/ledger/write-verifications";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import { checkMailboxCap, timesWithinOverallCap } from "./caps";

export interface IssuedLink {
  link: LinkRow;
  prepared: Prepared;
}

function linkFor({ settings }: Context, token: string): string {
  return (
    settings.verification.linkUrl?.replaceAll("{token}", token) ?? `${settings.environment.publicUrl}/verify/${token}`
  );
}

/** The link, each piece of it that could be a token, and any code beside it. */
function secretsIn(link: string, { data = {}, subject = "" }: VerificationEnvelope["content"]): string[] {
  const { pathname, search, hash } = new URL(link);
  const pieces = `${pathname}${search}${hash}`
    .split(/[/?&=#]/)
    .filter((piece) => piece.length >= 12 || /\d{4}/.test(piece));
  const codes = Object.entries(data).flatMap(([name, value]) =>
    /code|token|otp|pin/i.test(name) ? [String(value)] : [],
  );
  return [link, ...pieces, ...codes, ...(subject.match(/\d{4,}/g) ?? [])];
}

export const mailboxHashOf = ({ vault }: Context, email: string): string =>
  vault.hash("mailbox", mailboxOf(addressInput.parse(email)));

export interface LinkOrder {
  verificationId: string;
  envelope: VerificationEnvelope;
  /** 1 for a verification's first link. */
  number: number;
  ownExpiresAt: number | undefined;
}

/** Makes a link and the message that carries it, and touches no database. Only this makes a token. */
export function makeLink(
  tx: Context,
  { verificationId, envelope, number, ownExpiresAt }: LinkOrder,
  heldUntil: number,
): IssuedLink {
  const { vault, settings } = tx;
  const to = addressInput.parse(envelope.email);
  const now = tx.clock.now();
  const expiresAt = ownExpiresAt ?? (envelope.link ? now : heldUntil) + settings.verification.linkLifetime;

  const token = newToken("slv");
  const link = envelope.link ?? linkFor(tx, token);
  const { content, accountId, reference } = envelope;
  const templated = {
    template: "verification",
    ...content,
    data: { ...content.data, link, linkExpiresAt: iso(expiresAt) },
  };
  const prepared = prepareMessage(
    tx,
    {
      ...((content.subject ?? content.html ?? content.text) ? content : templated),
      stream: VERIFICATION_STREAM,
      to: [{ ...to, name: null }],
      accountId,
      reference,
      expiresAt,
    },
    {
      idempotencyKey: `sl:verification:${verificationId}:${number}`,
      digests: {},
      verification: { id: verificationId, secrets: secretsIn(link, content) },
    },
  );
  // Set here, because an app's own link may expire while it is held. It then goes to review like any expired mail.
  prepared.delivery.dueAt = heldUntil;
  const tokenHash = envelope.link ? null : vault.hash("token", token);
  const row = {
    messageId: prepared.message.id,
    verificationId,
    tokenHash,
    mailboxHash: mailboxHashOf(tx, envelope.email),
    createdAt: now,
    sendAt: heldUntil,
    expiresAt,
  };
  return { link: row, prepared };
}

/** Makes a link within the caps. */
export async function issueLink(tx: Context, order: LinkOrder): Promise<IssuedLink> {
  await checkMailboxCap(tx, mailboxHashOf(tx, order.envelope.email));
  const [heldUntil = tx.clock.now()] = await timesWithinOverallCap(tx, 1);
  return makeLink(tx, order, heldUntil);
}

/** Call it once each verification points to its link's message, since its status follows that message. */
export async function storeLinks(tx: Context, issued: readonly IssuedLink[]): Promise<void> {
  await insertLinks(
    tx,
    issued.map(({ link }) => link),
  );
  await storeMessages(
    tx,
    issued.map(({ prepared }) => prepared),
  );
}
