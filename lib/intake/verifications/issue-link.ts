import { eq } from "drizzle-orm";
import { links, type VerificationEnvelope } from "@/db/schema/verifications";
import { mailboxOf } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { newToken } from "@/lib/base/ids";
import { addressInput } from "@/lib/base/parse";
import { type Prepared, prepareMessage } from "@/lib/intake/messages/prepare";
import type { Context } from "@/lib/ledger/context";
import { insertLink } from "@/lib/ledger/write-verifications";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import { checkMailboxCap, timeWithinOverallCap } from "./caps";

export interface IssuedLink {
  prepared: Prepared;
  /** Stores the link. The caller stores the message, once the verification points to it. */
  store(): Promise<void>;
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

/** Makes a verification's next link and the message that carries it, within the caps. Only this makes a token. */
export async function issueLink(
  tx: Context,
  verificationId: string,
  envelope: VerificationEnvelope,
  ownExpiresAt?: number,
): Promise<IssuedLink> {
  const { db, vault, settings } = tx;
  const to = addressInput.parse(envelope.email);
  const mailboxHash = vault.hash("mailbox", mailboxOf(to));
  await checkMailboxCap(tx, mailboxHash);
  const now = tx.clock.now();
  const heldUntil = await timeWithinOverallCap(tx, now);
  const expiresAt = ownExpiresAt ?? (envelope.link ? now : heldUntil) + settings.verification.linkLifetime;

  const token = newToken("slv");
  const link = envelope.link ?? linkFor(tx, token);
  const { content, accountId } = envelope;
  const templated = {
    template: "verification",
    ...content,
    data: { ...content.data, link, linkExpiresAt: iso(expiresAt) },
  };
  const number = (await db.$count(links, eq(links.verificationId, verificationId))) + 1;
  const prepared = prepareMessage(
    tx,
    {
      ...((content.subject ?? content.html ?? content.text) ? content : templated),
      stream: VERIFICATION_STREAM,
      to,
      accountId,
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
    mailboxHash,
    createdAt: now,
    sendAt: heldUntil,
    expiresAt,
  };
  return { prepared, store: () => insertLink(tx, row) };
}
