import { and, desc, eq, gt, inArray, sql } from "drizzle-orm";
import { anyId, anyText } from "@/db/database";
import { type AttemptRow, attempts } from "@/db/schema/attempts";
import { type AuditRow, audit } from "@/db/schema/audit";
import { type EventRow, events } from "@/db/schema/evidence";
import { type LiftRow, lifts } from "@/db/schema/lifts";
import { type DeliveryRow, deliveries, messages } from "@/db/schema/messages";
import { type SuppressionRow, suppressions } from "@/db/schema/suppressions";
import { type VerificationRow, verifications } from "@/db/schema/verifications";
import { DAY } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { readBars } from "@/lib/ledger/deliveries/bars";
import { withCompany } from "@/lib/ledger/messages/copies";
import { presentMessage } from "@/lib/ledger/messages/present";
import { readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { covers, DELIVERY } from "@/lib/ledger/suppressions/suppressed";
import { messageOffers, type Offer } from "@/lib/operations/review/offers";
import { blockedBy } from "@/lib/operations/suppressions/blocked";
import { STATES } from "@/lib/operations/suppressions/filter";
import { inOneItem } from "@/lib/policy/request";
import { WAS_ASKED_AGAIN } from "@/lib/reports/missed-sign-ins";
import { verificationOffers } from "../offers";
import { type Obstacle, obstacleTo } from "../waiting";
import { type Moment, momentIn } from "./finding";
import { NO_VERIFICATION, readVerificationFacts, type VerificationFacts } from "./verification-facts";

/** What is recorded about one message. */
export interface MailFacts extends VerificationFacts {
  delivery: DeliveryRow;
  reference: string | null;
  verification: VerificationRow | undefined;
  accountId: string | null;
  accountHash: string | null;
  /** It is secret mail, and a newer one of its kind has come. */
  wasAskedAgain: boolean;
  /** Its address is outside `recipients.allow`. */
  notAllowed: boolean;
  /** How many other addresses are in doubt in one mail with it. If it went, so did theirs. */
  companions: number;
  attempts: AttemptRow[];
  events: EventRow[];
  obstacle: Obstacle | null;
  /** The standing entries that cover it. */
  coveredBy: string[];
  /** An entry covers it, or one for a bounce was lifted and no mail has been delivered since. */
  addressIsSuspect: boolean;
  /** The entries, standing or lifted, that stopped it. */
  stoppedBy: { entry: SuppressionRow; lift: LiftRow | null }[];
  lastRepair: AuditRow | undefined;
  /** Of the message and of its verification. */
  offers: Offer[];
  moment: Moment;
}

export async function readMailFacts(
  ctx: Context,
  personId: string,
  ids: readonly string[],
  timeZone: string,
): Promise<MailFacts[]> {
  const { db, clock } = ctx;
  const isTheirs = eq(suppressions.addressHash, personId);
  const rows = await db
    .select({
      delivery: deliveries,
      message: messages,
      verification: verifications,
      wasAskedAgain: WAS_ASKED_AGAIN,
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
  const bars = await readBars(ctx, ids);
  const moment = momentIn(timeZone);
  const holds = await readHoldsAndPauses(ctx);
  const offers = await messageOffers(ctx, theirs, { withoutCopies: true });
  const deliveredAt = Math.max(0, ...theirs.map((one) => one.deliveredAt ?? 0));
  const hasBounced = entries.some(
    ({ entry }) => entry.reason === "invalid_recipient" && entry.createdAt >= deliveredAt,
  );

  const facts: MailFacts[] = [];
  for (const { delivery, message, verification, wasAskedAgain, coveredBy } of rows) {
    const { id } = delivery;
    const repaired = [id, verification?.id];
    const { reference, accountId } = presentMessage(ctx, message, delivery);
    facts.push({
      ...(verification ? await readVerificationFacts(ctx, verification) : NO_VERIFICATION),
      delivery,
      reference,
      accountId,
      accountHash: message.accountHash,
      wasAskedAgain,
      notAllowed: bars.get(id)?.notAllowed ?? false,
      moment,
      verification: verification ?? undefined,
      companions: company.filter((one) => one.id !== id && one.inDoubt && inOneItem(one, delivery)).length,
      attempts: tried.filter(({ messageId }) => messageId === id),
      events: reported.filter(({ messageId }) => messageId === id),
      obstacle: obstacleTo(ctx, holds, delivery),
      coveredBy,
      addressIsSuspect: coveredBy.length > 0 || hasBounced,
      stoppedBy: entries.filter(({ entry }) => stops.some((stop) => stop.id === id && stop.entryId === entry.id)),
      lastRepair: repairs.find(({ subjectId }) => subjectId !== null && repaired.includes(subjectId)),
      offers: [...(offers.get(id) ?? []), ...(verification ? await verificationOffers(ctx, verification) : [])],
    });
  }
  return facts;
}
