import type { SuppressionRow } from "@/db/schema/suppressions";
import { iso } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { readMethod } from "@/lib/ledger/write-audit";
import { type MailFacts, readMailFacts, troubledMail } from "./facts";
import { type Finding, TONES } from "./finding";
import { hasExpiredLink, readMail } from "./read-mail";
import { suppressionFinding } from "./read-suppression";
import { repairsOf } from "./repairs";

function mailFinding(ctx: Context, facts: MailFacts): Finding {
  const { delivery, verification, lastRepair, obstacle } = facts;
  const { repairs, ...reading } = readMail(ctx, facts);
  return {
    ...reading,
    id: delivery.id,
    messageIds: [delivery.id],
    verificationId: verification?.id ?? null,
    nextAttemptAt: delivery.state === "pending_delivery" && !obstacle ? iso(delivery.dueAt) : null,
    lastRepair: lastRepair
      ? {
          action: lastRepair.action,
          method: readMethod(lastRepair),
          actorName: lastRepair.actorName,
          createdAt: iso(lastRepair.createdAt),
        }
      : null,
    repairs: repairsOf(ctx, facts, repairs),
  };
}

const STOPPED = ["suppressed", "invalid_recipient", "provider_suppressed"];

const isStoppedBy = ({ delivery, coveredBy }: MailFacts, { id }: SuppressionRow): boolean =>
  coveredBy.includes(id) && STOPPED.includes(delivery.reason ?? "");

export interface Judgement {
  problems: Finding[];
  explained: Finding | null;
}

/** Every open problem of a person's, worst first, and what became of one message that they may be asking about. */
export async function judge(
  ctx: Context,
  personId: string,
  standing: readonly SuppressionRow[],
  askedAbout: string | undefined,
): Promise<Judgement> {
  const troubled = await troubledMail(ctx, personId);
  const facts = await readMailFacts(ctx, personId, askedAbout ? [...troubled, askedAbout] : troubled);
  const open = facts.filter(({ delivery }) => troubled.includes(delivery.id));
  // Mail that an entry stopped is told with that entry. An expired link is a problem that no lift mends.
  const apart = open.filter(
    (mail) =>
      hasExpiredLink(mail, ctx.clock.now()) ||
      !standing.some((entry) => isStoppedBy(mail, entry)) ||
      !mail.stoppedBy.some(({ entry }) => entry.liftedAt === null),
  );
  const stoppedBy = (entry: SuppressionRow): MailFacts[] =>
    open.filter((mail) => isStoppedBy(mail, entry) && mail.stoppedBy.some((stop) => stop.entry.id === entry.id));
  const problems = [
    ...standing.map((entry) => suppressionFinding(ctx, entry, stoppedBy(entry))),
    ...apart
      .toSorted((a, b) => Number(!a.verification) - Number(!b.verification))
      .map((mail) => mailFinding(ctx, mail)),
  ].sort((a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone));

  const other = facts.find(({ delivery }) => !troubled.includes(delivery.id));
  return { problems, explained: other ? mailFinding(ctx, other) : null };
}
