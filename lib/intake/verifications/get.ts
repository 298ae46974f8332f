import { and, desc, eq, gt, lt, lte, or, type SQL } from "drizzle-orm";
import { z } from "zod";
import { anyText } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { verifications } from "@/db/schema/verifications";
import { isId } from "@/lib/base/ids";
import { idInput } from "@/lib/intake/messages/input";
import { ownHashes, visibleIn } from "@/lib/ledger/apps";
import { type Context, report } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { presentVerification } from "@/lib/ledger/messages/present";
import type { VerificationView } from "@/lib/ledger/messages/views";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { VERIFICATION_STATUSES, type VerificationStatus } from "@/lib/policy/vocabulary";
import { section } from "@/lib/settings/fields";

/** The newest verifications that meet a condition. */
export async function findVerifications(
  ctx: Context,
  condition: SQL | undefined,
  limit: number,
): Promise<VerificationView[]> {
  const rows = await ctx.db
    .select({ verification: verifications, state: deliveries.state, reason: deliveries.reason })
    .from(verifications)
    .innerJoin(deliveries, eq(deliveries.id, verifications.messageId))
    .where(and(condition, visibleIn(ctx, verifications.app)))
    .orderBy(desc(verifications.id))
    .limit(limit);
  return rows.map(({ verification, ...newest }) => presentVerification(ctx, verification, newest));
}

export async function getVerification(ctx: Context, id: string): Promise<VerificationView> {
  const [verification] = isId(id) ? await findVerifications(ctx, eq(verifications.id, id), 1) : [];
  if (!verification) throw noSuch("verification");
  return verification;
}

/** `statusAt` as a condition. */
export function hasStatus(status: VerificationStatus, now: number): SQL | undefined {
  const stored = eq(verifications.status, status);
  if (status === "pending") return and(stored, gt(verifications.expiresAt, now));
  return status === "expired"
    ? or(stored, and(eq(verifications.status, "pending"), lte(verifications.expiresAt, now)))
    : stored;
}

export const verificationQuery = section({
  app: idInput.optional(),
  accountId: idInput.optional(),
  status: z.enum(VERIFICATION_STATUSES).optional(),
  ...pageQuery.shape,
});

export function listVerifications(
  ctx: Context,
  { app, accountId, status, limit, cursor }: z.output<typeof verificationQuery>,
): Promise<Page<VerificationView>> {
  const condition = and(
    app ? eq(verifications.app, app) : undefined,
    accountId ? anyText(verifications.accountHash, ownHashes(ctx, "account", accountId)) : undefined,
    status && hasStatus(status, ctx.clock.now()),
    cursor ? lt(verifications.id, cursor) : undefined,
  );
  return report(ctx, async (reading) => toPage(await findVerifications(reading, condition, limit + 1), limit));
}
