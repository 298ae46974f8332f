import { and, desc, eq, gt, inArray, or, sql } from "drizzle-orm";
import { anyId, anyText } from "@/db/database";
import { type AttemptRow, attempts } from "@/db/schema/attempts";
import { type AuditRow, audit } from "@/db/schema/audit";
import { type EventRow, events } from "@/db/schema/evidence";
import { type LiftRow, lifts } from "@/db/schema/lifts";
import { contents, type DeliveryRow, deliveries, messages } from "@/db/schema/messages";
import { type SuppressionRow, suppressions } from "@/db/schema/suppressions";
import { type VerificationRow, verifications } from "@/db/schema/verifications";
import { DAY } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { MESSAGE_ID, withCompany } from "@/lib/ledger/copies";
import { readHoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import { presentMessage } from "@/lib/ledger/present";
import { covers, DELIVERY } from "@/lib/ledger/suppressed";
import { messageOffers, type Offer } from "@/lib/operations/review/offers";
import { blockedBy, IS_WANTED } from "@/lib/operations/suppressions/blocked";
import { STATES } from "@/lib/operations/suppressions/filter";
import { inOneItem } from "@/lib/policy/request";
import { OPEN_STATES } from "@/lib/policy/vocabulary";
import { verificationOffers } from "../offers";
import { type Obstacle, obstacleTo } from "../waiting";

/** Past this many, the rest show as these are dealt with. */
const MOST_TROUBLED = 100;

/** What is recorded about one message. */
export interface MailFacts {
  delivery: DeliveryRow;
  reference: string | null;
  verification: VerificationRow | undefined;
  /** What its verification's mail carries. */
  proof: "link" | "code";
  /** How many other addresses are in doubt in one mail with it. If it went, so did theirs. */
  companions: number;
  attempts: AttemptRow[];
  events: EventRow[];
  obstacle: Obstacle | null;
  /** The standing entries that cover it. */
  coveredBy: string[];
  /** The entries, standing or lifted, that stopped it. */
  stoppedBy: { entry: SuppressionRow; lift: LiftRow | null }[];
  lastRepair: AuditRow | undefined;
  /** Of the message and of its verification. */
  offers: Offer[];
}

/** The person's mail that has not gone as it should, and that something can still be done about. */
export async function troubledMail({ db, clock }: Context, personId: string): Promise<string[]> {
  const hasContent = sql`exists (select from ${contents} where ${contents.id} = ${MESSAGE_ID})`;
  const linkExpired = sql`${deliveries.verificationId} is not null and ${inArray(
    deliveries.verificationId,
    db
      .select({ id: verifications.id })
      .from(verifications)
      .where(and(eq(verifications.addressHash, personId), sql`not ${gt(verifications.expiresAt, clock.now())}`)),
  )}`;
  const isLink = sql`${deliveries.verificationId} is not null`;
  const rows = await db
    .select({ id: deliveries.id })
    .from(messages)
    .innerJoin(deliveries, eq(deliveries.id, messages.id))
    .where(
      and(
        eq(messages.addressHash, personId),
        IS_WANTED,
        or(
          inArray(deliveries.state, [...OPEN_STATES]),
          and(eq(deliveries.state, "undeliverable"), or(hasContent, isLink)),
          and(eq(deliveries.state, "closed"), isLink),
          linkExpired,
        ),
      ),
    )
    .orderBy(sql`${isLink} desc`, sql`${deliveries.state} = 'pending_delivery'`, desc(deliveries.id))
    .limit(MOST_TROUBLED);
  return rows.map(({ id }) => id);
}

export async function readMailFacts(ctx: Context, personId: string, ids: readonly string[]): Promise<MailFacts[]> {
  const { db, clock } = ctx;
  const isTheirs = eq(suppressions.addressHash, personId);
  const rows = await db
    .select({
      delivery: deliveries,
      message: messages,
      verification: verifications,
      coveredBy: sql<string[]>`array(select id::text from ${suppressions}
        where ${and(isTheirs, STATES.standing, covers(sql`suppressions`, DELIVERY))})`,
    })
    .from(deliveries)
    .innerJoin(messages, eq(messages.id, deliveries.id))
    .leftJoin(verifications, eq(verifications.id, deliveries.verificationId))
    .where(anyId(deliveries.id, ids))
    .orderBy(desc(deliveries.id));
  const theirs = rows.map(({ delivery }) => delivery);
  const company = await withCompany(ctx, theirs);
  const tried = await db.select().from(attempts).where(anyId(attempts.messageId, ids)).orderBy(attempts.number);
  const reported = await db.select().from(events).where(anyId(events.messageId, ids)).orderBy(events.receivedAt);
  const stops = await blockedBy(ctx, and(isTheirs, anyId(deliveries.id, ids)));
  const entries = await db
    .select({ entry: suppressions, lift: lifts })
    .from(suppressions)
    .leftJoin(lifts, eq(lifts.id, suppressions.id))
    .where(isTheirs)
    .orderBy(suppressions.liftedAt, suppressions.id);
  const repairs = await db
    .select()
    .from(audit)
    .where(
      and(
        anyText(audit.subjectId, [...ids, ...rows.flatMap(({ verification }) => verification?.id ?? [])]),
        inArray(audit.action, ["message.retry", "message.rerender", "verification.resend"]),
        gt(audit.createdAt, clock.now() - DAY),
      ),
    )
    .orderBy(desc(audit.id));
  const holds = await readHoldsAndPauses(ctx);
  const offers = await messageOffers(ctx, theirs, { withoutCopies: true });

  const facts: MailFacts[] = [];
  for (const { delivery, message, verification, coveredBy } of rows) {
    const { id } = delivery;
    const repaired = [id, verification?.id];
    facts.push({
      delivery,
      reference: presentMessage(ctx, message, delivery).reference,
      verification: verification ?? undefined,
      proof: (verification && ctx.vault.open(verification.envelope).method) ?? "link",
      companions: company.filter((one) => one.id !== id && one.inDoubt && inOneItem(one, delivery)).length,
      attempts: tried.filter(({ messageId }) => messageId === id),
      events: reported.filter(({ messageId }) => messageId === id),
      obstacle: obstacleTo(ctx, holds, delivery),
      coveredBy,
      stoppedBy: entries.filter(({ entry }) => stops.some((stop) => stop.id === id && stop.entryId === entry.id)),
      lastRepair: repairs.find(({ subjectId }) => subjectId !== null && repaired.includes(subjectId)),
      offers: [...(offers.get(id) ?? []), ...(verification ? await verificationOffers(ctx, verification) : [])],
    });
  }
  return facts;
}
