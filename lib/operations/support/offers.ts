import { eq } from "drizzle-orm";
import { z } from "zod";
import { deliveries } from "@/db/schema/messages";
import { type VerificationRow, verifications } from "@/db/schema/verifications";
import { whyForbidden } from "@/lib/access/permissions";
import { isProblem } from "@/lib/base/errors";
import { getMessageDetail, messageDetailView } from "@/lib/intake/messages/get";
import { getVerification } from "@/lib/intake/verifications/get";
import { checkRejectable } from "@/lib/intake/verifications/reject";
import { planResend } from "@/lib/intake/verifications/resend";
import type { Context } from "@/lib/ledger/context";
import { verificationView } from "@/lib/ledger/messages/views";
import { messageOffers, type Offer, offerView } from "@/lib/operations/review/offers";

/** Who may resend or reject. Their routes admit by this too. */
export const ACTS_ON_VERIFICATIONS = ["send", "support"] as const;

const actions = z.array(offerView).describe("What this caller can do to it now.");
export const messageWithActionsView = messageDetailView.extend({ actions });
export const verificationWithActionsView = verificationView.extend({ actions });

/** Runs the check that the verb itself refuses by. */
async function offer({ actor }: Context, action: string, needs: string[], check: () => unknown): Promise<Offer> {
  const refused = (why: string): Offer => ({ action, allowed: false, why, needs: [] });
  if (!ACTS_ON_VERIFICATIONS.some((permission) => actor.permissions.includes(permission)))
    return refused(whyForbidden(actor, ACTS_ON_VERIFICATIONS));
  try {
    await check();
    return { action, allowed: true, why: null, needs };
  } catch (error) {
    if (isProblem(error)) return refused(error.message);
    throw error;
  }
}

export async function verificationOffers(ctx: Context, verification: VerificationRow): Promise<Offer[]> {
  return [
    await offer(ctx, "resend", [], () => planResend(ctx, verification)),
    await offer(ctx, "reject", ["reason"], () => checkRejectable(verification)),
  ];
}

export async function getMessageWithActions(
  ctx: Context,
  id: string,
): Promise<z.output<typeof messageWithActionsView>> {
  const message = await getMessageDetail(ctx, id);
  const rows = await ctx.db.select().from(deliveries).where(eq(deliveries.id, id));
  return { ...message, actions: (await messageOffers(ctx, rows)).get(message.id) ?? [] };
}

export async function getVerificationWithActions(
  ctx: Context,
  id: string,
): Promise<z.output<typeof verificationWithActionsView>> {
  const verification = await getVerification(ctx, id);
  const [row] = await ctx.db.select().from(verifications).where(eq(verifications.id, id));
  return { ...verification, actions: row ? await verificationOffers(ctx, row) : [] };
}
