import type { SuppressionReason } from "./vocabulary";

export const SUPPRESSION_SOURCES = ["reply", "event", "recipient", "person", "import", "provider"] as const;
export type SuppressionSource = (typeof SUPPRESSION_SOURCES)[number];

/** One reason why an address is not mailed. An entry stands while it has any. */
export interface Cause {
  reason: SuppressionReason;
  source: SuppressionSource;
  messageId: string | null;
  importId: string | null;
  diagnostic: string | null;
  createdAt: number;
}

/** When a cause of each reason was last lifted. */
export type LiftTimes = Partial<Record<SuppressionReason, number>>;

const STRONGEST_FIRST: readonly SuppressionReason[] = ["complaint", "invalid_recipient", "unsubscribe", "manual"];

/** The reasons that are a person's own "no". */
export const OPT_OUTS: readonly SuppressionReason[] = ["complaint", "unsubscribe"];

export const isImported = ({ source }: Pick<Cause, "source">): boolean => source === "import" || source === "provider";

/** Within one reason, what we saw ourselves comes before what a list says, and then the oldest. */
export function strongestFirst(causes: readonly Cause[]): Cause[] {
  const rank = (cause: Cause): number => STRONGEST_FIRST.indexOf(cause.reason) * 2 + Number(isImported(cause));
  return causes.toSorted((a, b) => rank(a) - rank(b) || a.createdAt - b.createdAt);
}

/** An entry's causes, the strongest first. */
export function causesOf(entry: Cause & { causes: Cause[] | null }): Cause[] {
  const { reason, source, messageId, importId, diagnostic, createdAt, causes } = entry;
  return causes ?? [{ reason, source, messageId, importId, diagnostic, createdAt }];
}

/** Whether `cause` only says again what `known` does. `sameList` names the earlier readings of the list being imported. */
export function repeats(cause: Cause, known: Cause, sameList: readonly string[] = []): boolean {
  if (cause.reason !== known.reason) return false;
  // A provider's list echoes the bounces and complaints that it has reported to us.
  if (cause.source === "provider" && !isImported(known)) return true;
  if (cause.importId !== null) {
    // 0.1.0 did not record which file an entry came from.
    return known.importId === null
      ? known.source === cause.source
      : [cause.importId, ...sameList].includes(known.importId);
  }
  const reported = ({ source }: Cause): string => (source === "reply" ? "event" : source);
  return reported(cause) === reported(known) && cause.messageId === known.messageId;
}

/** When a cause of this reason was last lifted from an entry. Taking back an import says nothing about real events. */
export function liftedAt(
  entry: Parameters<typeof causesOf>[0] & { liftedAt: number | null; liftedCauses: LiftTimes | null },
  reason: SuppressionReason,
): number | undefined {
  const stoodForIt = causesOf(entry).some((cause) => cause.reason === reason && !isImported(cause));
  return (stoodForIt ? entry.liftedAt : null) ?? entry.liftedCauses?.[reason];
}
