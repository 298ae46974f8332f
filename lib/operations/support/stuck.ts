import { and, asc, count, eq, gt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { deliveries, IS_UNSENT_LINK } from "@/db/schema/messages";
import { verifications } from "@/db/schema/verifications";
import { iso } from "@/lib/base/clock";
import { appQuery, ofApp } from "@/lib/ledger/apps";
import { type Context, report } from "@/lib/ledger/context";
import { presentVerification } from "@/lib/ledger/messages/present";
import { verificationView } from "@/lib/ledger/messages/views";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { OUTCOMES, type Outcome } from "@/lib/policy/vocabulary";
import { isAtStage, LAST_OUTCOME, STAGES, type Stage, WAITING_SINCE } from "@/lib/reports/pending-age";
import { epochMs } from "@/lib/reports/window";
import { holderOf } from "./take";

export const stuckQuery = pageQuery.extend({ ...appQuery.shape, stage: z.enum(STAGES).default("unsent") });

export const caseView = verificationView
  .extend({
    personId: z.string(),
    final: z.boolean().describe("Nothing can change it any more."),
    waitingSince: z.iso.datetime(),
    lastOutcome: z.enum(OUTCOMES).nullable(),
    takenBy: z.string().nullable(),
    takenByYou: z.boolean(),
  })
  .meta({ id: "VerificationCase" });
export type CaseView = z.output<typeof caseView>;

export const stageCountsView = z.record(z.enum(STAGES), z.int());
export type StageCounts = z.output<typeof stageCountsView>;

const NEWEST_MESSAGE = eq(deliveries.id, verifications.messageId);

/** A link that expired without arriving is past alerting about, but its owner is as stuck as ever. */
function isStuckAt(stage: Stage, now: number): SQL {
  if (stage === "unclicked") return isAtStage(stage, now);
  if (stage === "rejected") return sql`verifications.status = 'rejected' and not verifications.final`;
  return sql`verifications.status in ('pending', 'expired') and not verifications.final
    and deliveries.verification_id = verifications.id and ${IS_UNSENT_LINK}`;
}

/** Verifications with what support needs to know of each. */
export async function readCases(ctx: Context, where: SQL | undefined, order: SQL, limit: number): Promise<CaseView[]> {
  const rows = await ctx.db
    .select({
      verification: verifications,
      newest: { state: deliveries.state, reason: deliveries.reason },
      waitingSince: epochMs(WAITING_SINCE),
      lastOutcome: sql<Outcome | null>`${LAST_OUTCOME}`,
    })
    .from(verifications)
    .innerJoin(deliveries, NEWEST_MESSAGE)
    .where(where)
    .orderBy(order)
    .limit(limit);
  return rows.map(({ verification, newest, waitingSince, lastOutcome }) => ({
    ...presentVerification(ctx, verification, newest),
    personId: verification.addressHash,
    final: verification.final,
    waitingSince: iso(waitingSince),
    lastOutcome,
    takenBy: holderOf(ctx, verification)?.name ?? null,
    takenByYou: holderOf(ctx, verification)?.isYou ?? false,
  }));
}

/** The oldest sign-up first. */
export function listStuck(
  ctx: Context,
  { app, stage, cursor, limit }: z.output<typeof stuckQuery>,
): Promise<Page<CaseView>> {
  const where = and(
    isStuckAt(stage, ctx.clock.now()),
    ofApp(verifications.app, app),
    cursor ? gt(verifications.id, cursor) : undefined,
  );
  return report(ctx, async (read) => toPage(await readCases(read, where, asc(verifications.id), limit + 1), limit));
}

export function countStuck(ctx: Context, app?: string): Promise<StageCounts> {
  const now = ctx.clock.now();
  return report(ctx, async ({ db }) => {
    // Each apart, so that none passes over all the sign-ups that were never confirmed.
    const counts: StageCounts = { unsent: 0, unclicked: 0, rejected: 0 };
    for (const stage of STAGES) {
      const [row] = await db
        .select({ count: count() })
        .from(verifications)
        .innerJoin(deliveries, NEWEST_MESSAGE)
        .where(and(isStuckAt(stage, now), ofApp(verifications.app, app)));
      counts[stage] = row?.count ?? 0;
    }
    return counts;
  });
}
