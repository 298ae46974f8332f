import type { SuppressionRow } from "@/db/schema/suppressions";
import type { Context } from "@/lib/ledger/context";
import { kindOf, mailCase, type PersonCase, suppressionCase } from "./cases";
import { type Asked, chooseMail } from "./choose-mail";
import { type MailFacts, readMailFacts } from "./facts";
import { momentIn, TONES } from "./finding";
import type { Blockage } from "./read-suppression";

const STOPPED = ["suppressed", "invalid_recipient", "provider_suppressed"];

const isStoppedBy = ({ delivery, coveredBy, stoppedBy }: MailFacts, { id }: SuppressionRow): boolean =>
  coveredBy.includes(id) && STOPPED.includes(delivery.reason ?? "") && stoppedBy.some(({ entry }) => entry.id === id);

/** Every account that tried this address has gone on to another. */
function wasCorrected(mail: readonly MailFacts[]): boolean {
  const signUps = mail.filter(({ verification }) => verification);
  return signUps.length > 0 && signUps.every(({ movedTo }) => movedTo);
}

/** A notice that an entry stopped is told with that entry. A sign-up or a sign-in has a case of its own. */
function casesOf(
  ctx: Context,
  mail: readonly MailFacts[],
  standing: readonly SuppressionRow[],
  timeZone: string,
): PersonCase[] {
  const blockages = standing.map(
    (entry): Blockage => ({
      entry,
      stopped: mail.filter((one) => isStoppedBy(one, entry)),
      wasCorrected: wasCorrected(mail),
    }),
  );
  const ofMail = mail.flatMap((one) => {
    const blockage = blockages.find(({ stopped }) => stopped.includes(one));
    return blockage && kindOf(one) === "message" ? [] : mailCase(ctx, one, blockage);
  });
  const ofEntries = blockages.flatMap((blockage) => {
    const notices = blockage.stopped.filter((one) => kindOf(one) === "message");
    const isTold = ofMail.some(
      ({ id, repairs }) => repairs[0]?.action === "lift" && blockage.stopped.some(({ delivery }) => delivery.id === id),
    );
    return isTold && notices.length === 0 ? [] : suppressionCase(ctx, blockage, notices, momentIn(timeZone));
  });
  const isNotice = ({ kind }: PersonCase): number => Number(kind === "message");
  return [...ofEntries, ...ofMail.toSorted((a, b) => isNotice(a) - isNotice(b))];
}

export interface Judgement {
  /** The one that was asked about, then the problems, then the other verifications and sign-ins. */
  cases: PersonCase[];
  /** Worst first. */
  problems: PersonCase[];
  /** What is so, and needs nobody: scheduled mail, an unsubscribe. */
  facts: PersonCase[];
  /** The case of the message that they may be asking about, unless it is a problem. */
  explained: PersonCase | null;
  /** The first case is the one that the caller named. */
  wasNamed: boolean;
}

export async function judge(
  ctx: Context,
  personId: string,
  standing: readonly SuppressionRow[],
  asked: Asked,
): Promise<Judgement> {
  const { wanted, named, likeliest } = await chooseMail(ctx, personId, asked);
  const focus = named ?? likeliest;
  const mail = await readMailFacts(ctx, personId, focus ? [...wanted, focus] : wanted, asked.timeZone);
  const isWanted = ({ kind, id }: PersonCase): boolean => kind === "suppression" || wanted.includes(id);
  // Mail that is read only to be explained is past repair, whatever became of it.
  const all = casesOf(ctx, mail, standing, asked.timeZone).map((one) => ({ ...one, open: one.open && isWanted(one) }));

  const problems = all.filter(({ open }) => open).sort((a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone));
  const quiet = all.filter((one) => !one.open && isWanted(one));
  const facts = quiet.filter(({ kind }) => kind === "suppression" || kind === "message");
  const inFocus = all.find(({ messageIds }) => focus && messageIds.includes(focus));
  const isOfAccount = ({ messageIds }: PersonCase): boolean =>
    mail.some(({ delivery, accountHash }) => accountHash === asked.account && messageIds.includes(delivery.id)) ||
    messageIds.length === 0;
  const worst = problems.find((one) => !asked.account || isOfAccount(one));
  const first = (named ? inFocus : worst) ?? inFocus ?? facts[0];
  return {
    cases: [...new Set([...(first ? [first] : []), ...problems, ...quiet.filter((one) => !facts.includes(one))])],
    problems,
    facts,
    explained: inFocus && !inFocus.open ? inFocus : null,
    wasNamed: Boolean(named ?? asked.account),
  };
}
