import { and, eq, lt } from "drizzle-orm";
import { type SenderHoldRow, senderHolds } from "@/db/schema/engine";
import { parseSender } from "@/lib/base/address";
import { HOUR } from "@/lib/base/clock";
import type { Mail } from "@/lib/providers/provider";
import type { Context } from "../context";

/** A hold with no mail to probe with ends after this. If its cause stands, the next refusal starts another. */
const LAPSES_AFTER_MS = HOUR;

export interface SenderIdentity {
  address: string;
  hash: string;
}

export function senderOf({ vault }: Pick<Context, "vault">, { from }: Pick<Mail, "from">): SenderIdentity {
  const address = (parseSender(from)?.address ?? from).toLowerCase();
  return { address, hash: vault.hash("sender", address) };
}

/** What a delivery keeps of its sender. */
export function senderColumns(
  ctx: Pick<Context, "vault">,
  mail: Pick<Mail, "from">,
): { senderHash: string; senderDomain: string } {
  const { address, hash } = senderOf(ctx, mail);
  return { senderHash: hash, senderDomain: address.slice(address.lastIndexOf("@") + 1) };
}

const isHold = (provider: string, senderHash: string) =>
  and(eq(senderHolds.provider, provider), eq(senderHolds.senderHash, senderHash));

export async function readSenderHold({ db }: Context, provider: string, hash: string): Promise<SenderHoldRow | null> {
  const [row] = await db.select().from(senderHolds).where(isHold(provider, hash));
  return row ?? null;
}

export async function saveSenderHold({ db }: Context, hold: SenderHoldRow): Promise<void> {
  await db
    .insert(senderHolds)
    .values(hold)
    .onConflictDoUpdate({ target: [senderHolds.provider, senderHolds.senderHash], set: hold });
}

export async function endSenderHold({ db }: Context, provider: string, hash: string): Promise<void> {
  await db.delete(senderHolds).where(isHold(provider, hash));
}

/** Sets the time of one sender's next probe, or of all at this provider. False if there is no such hold. */
export async function probeSendersAt(
  { db }: Context,
  probeAt: number,
  provider: string,
  hash?: string,
): Promise<boolean> {
  const which = hash === undefined ? eq(senderHolds.provider, provider) : isHold(provider, hash);
  return (await db.update(senderHolds).set({ probeAt }).where(which).returning()).length > 0;
}

export async function endLapsedSenderHolds({ db, clock }: Context): Promise<void> {
  await db.delete(senderHolds).where(lt(senderHolds.probeAt, clock.now() - LAPSES_AFTER_MS));
}
