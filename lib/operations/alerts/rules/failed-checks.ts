import { senderChecks } from "@/db/schema/senders";
import type { Context } from "@/lib/ledger/context";
import type { Verdict } from "@/lib/policy/sender-checks";

export type FailedCheck = Omit<Verdict, "failure"> & NonNullable<Verdict["failure"]>;

/** The senders' checks whose latest answer was a failure, the oldest first. */
export async function readFailedChecks({ db, providers }: Context): Promise<FailedCheck[]> {
  const rows = await db.select({ domain: senderChecks.domain, verdicts: senderChecks.verdicts }).from(senderChecks);
  return rows
    .flatMap(({ domain, verdicts }) => verdicts.filter(({ subject }) => subject === domain || providers.has(subject)))
    .flatMap(({ failure, ...verdict }) => (failure ? { ...verdict, ...failure } : []))
    .sort((a, b) => a.since - b.since);
}
