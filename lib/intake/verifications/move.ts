import { eq } from "drizzle-orm";
import type { DeliveryRow } from "@/db/schema/messages";
import { links, type VerificationRow } from "@/db/schema/verifications";
import { apply, type Changes } from "@/lib/ledger/apply";
import type { Context } from "@/lib/ledger/context";
import { lockDeliveries } from "@/lib/ledger/deliveries/lock";
import { decide } from "@/lib/ledger/deliveries/rules";
import type { Fact } from "@/lib/policy/transition";
import { transitionVerification, type VerificationFact } from "@/lib/policy/verification";

/** A locked verification's messages, oldest first. */
export async function lockMessagesOf(tx: Context, { id }: VerificationRow): Promise<DeliveryRow[]> {
  const rows = await tx.db.select({ messageId: links.messageId }).from(links).where(eq(links.verificationId, id));
  return lockDeliveries(
    tx,
    rows.map(({ messageId }) => messageId),
  );
}

/** Puts a fact to a locked verification, and one to each of its messages. */
export async function moveVerification(
  tx: Context,
  before: VerificationRow,
  fact: VerificationFact,
  factFor: (message: DeliveryRow) => Fact,
  audit?: Changes["audit"],
): Promise<void> {
  const steps = (await lockMessagesOf(tx, before)).map((message) => decide(tx, message, factFor(message)));
  await apply(tx, {
    verifications: [{ before, after: transitionVerification(before, fact, tx.clock.now()) }],
    steps,
    audit,
  });
}
