import type { Context } from "@/lib/ledger/context";
import type { AlertRule } from "@/lib/settings/alerts";

/** Something that a rule finds wrong now. */
export interface Finding {
  /** The provider, status class or kind that it is about; empty for a rule that has only one. */
  subject: string;
  /** Who is affected, since when, and the dominant cause. Never an address. */
  summary: string;
  /** The dashboard page that lists the rows behind it. */
  path: string;
  since: number;
  /** A rule whose alert, if it fired after this trouble began, has already told people about it. */
  coveredBy?: AlertRule;
}

/** What a rule may know of its own earlier alerts. */
export interface AlertHistory {
  /** The start of the trouble, while an alert about it is open. */
  openSince(subject: string): number | undefined;
  lastResolvedAt(subject: string): number | undefined;
}

export interface Rule {
  /** What pages call it. */
  title: string;
  severity: "critical" | "warning";
  /** How long a finding must last before it fires. At once if left out. */
  fireAfterMs?: number;
  /** How long the rule must stay quiet before its alert resolves. 25 s if left out. */
  resolveAfterMs?: number;
  find(ctx: Context, past: AlertHistory): Promise<Finding[]>;
}

/** An open alert stays open down to half of its threshold, so that a number which hovers there does not flap. */
export const thresholdFor = (past: AlertHistory, subject: string, threshold: number): number =>
  past.openSince(subject) === undefined ? threshold : threshold / 2;
