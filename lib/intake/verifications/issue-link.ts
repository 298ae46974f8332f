import { randomInt } from "node:crypto";
import type { LinkRow, VerificationEnvelope } from "@/db/schema/verifications";
import { mailboxOf } from "@/lib/base/address";
import { iso, MINUTE } from "@/lib/base/clock";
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

const CODE_LIFETIME_MS = 10 * MINUTE;

export const codeHash = ({ vault }: Context, verificationId: string, code: string): string =>
  vault.hash("code", `${verificationId} ${code}`);

/** What a person must show to prove the address: how it goes in the mail, and how it is known again. */
interface Proof extends Pick<LinkRow, "tokenHash" | "codeHash"> {
  template: string;
  data: { link: string } | { code: string };
  secrets: string[];
  lifetime: number;
}

function newProof(ctx: Context, verificationId: string, envelope: VerificationEnvelope): Proof {
  if (envelope.method === "code") {
    const code = String(randomInt(1_000_000)).padStart(6, "0");
    const hashes = { tokenHash: null, codeHash: codeHash(ctx, verificationId, code) };
    return { ...hashes, template: "verification-code", data: { code }, secrets: [code], lifetime: CODE_LIFETIME_MS };
  }
  const token = newToken("slv");
  const link = envelope.link ?? linkFor(ctx, token);
  return {
    tokenHash: envelope.link ? null : ctx.vault.hash("token", token),
    codeHash: null,
    template: "verification",
    data: { link },
    secrets: secretsIn(link, envelope.content),
    lifetime: ctx.settings.verification.linkLifetime,
  };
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

/** Makes a link or a code and the message that carries it, and touches no database. Only this makes a token. */
export function makeLink(
  tx: Context,
  { verificationId, envelope, number, ownExpiresAt }: LinkOrder,
  heldUntil: number,
): IssuedLink {
  const proof = newProof(tx, verificationId, envelope);
  const to = addressInput.parse(envelope.email);
  const now = tx.clock.now();
  const expiresAt = ownExpiresAt ?? (envelope.link ? now : heldUntil) + proof.lifetime;
  const { content, accountId, reference } = envelope;
  const templated = {
    template: proof.template,
    ...content,
    data: { ...content.data, ...proof.data, linkExpiresAt: iso(expiresAt) },
  };
  const prepared = prepareMessage(
    tx,
    {
      stream: VERIFICATION_STREAM,
      ...((content.subject ?? content.html ?? content.text) ? content : templated),
      to: [{ name: null, ...to }],
      accountId,
      reference,
      expiresAt,
    },
    {
      idempotencyKey: `sl:verification:${verificationId}:${number}`,
      digests: {},
      verification: { id: verificationId, secrets: proof.secrets },
    },
  );
  // Set here, because an app's own link may expire while it is held. It then goes to review like any expired mail.
  prepared.delivery.dueAt = heldUntil;
  if (heldUntil > now) prepared.delivery.sendAt = heldUntil;
  const row = {
    messageId: prepared.message.id,
    verificationId,
    tokenHash: proof.tokenHash,
    codeHash: proof.codeHash,
    wrongTries: 0,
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
