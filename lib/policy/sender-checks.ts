export interface SenderFinding {
  /** A provider's name, or the domain. */
  subject: string;
  check: string;
  level: "ok" | "warning" | "problem";
  summary: string;
  fix: string | null;
  unanswered?: boolean;
}

/** What is known of one check, from every time that it was made. */
export interface Verdict {
  subject: string;
  check: string;
  hasPassed: boolean;
  /** From the latest answer, if that was a failure. */
  failure: (Pick<SenderFinding, "level" | "summary"> & { since: number }) | null;
}

type Named = Pick<Verdict, "subject" | "check">;

const isSame = (one: Named) => (other: Named) => one.subject === other.subject && one.check === other.check;

/** A provider that let us in has been asked everything, and speaks of some checks only when they fail. */
const letUsIn = (verdicts: readonly Verdict[], subject: string): boolean =>
  verdicts.some((one) => isSame({ subject, check: "credentials" })(one) && one.hasPassed);

function nextVerdict(
  earlier: readonly Verdict[],
  findings: readonly SenderFinding[],
  named: Named,
  now: number,
): Verdict {
  const { subject, check } = named;
  const before = earlier.find(isSame(named)) ?? { subject, check, hasPassed: letUsIn(earlier, subject), failure: null };
  const own = findings.filter(isSame(named));
  const failed = own.filter(({ level, unanswered }) => level !== "ok" && !unanswered);
  const worst = failed.find(({ level }) => level === "problem") ?? failed[0];
  if (worst) {
    return { ...before, failure: { level: worst.level, summary: worst.summary, since: before.failure?.since ?? now } };
  }
  const heard = own.length > 0 ? own : findings.filter(isSame({ subject, check: "credentials" }));
  return heard.every(({ level }) => level === "ok") ? { subject, check, hasPassed: true, failure: null } : before;
}

/** A lookup that fails changes nothing: it is neither a missing record nor a mended one. */
export function nextVerdicts(earlier: readonly Verdict[], findings: readonly SenderFinding[], now: number): Verdict[] {
  const stillUsed = earlier.filter(({ subject }) => findings.some((finding) => finding.subject === subject));
  return [...findings, ...stillUsed]
    .filter((named, index, all) => all.findIndex(isSame(named)) === index)
    .map((named) => nextVerdict(earlier, findings, named, now));
}
