const MINUTE = 60_000;

/** Lower is asked about first. */
export const URGENCY = { newVerification: 0, unsettled: 1, followUp: 2 } as const;

/** Mail may have gone out shortly before the first pass. */
export const FIRST_LOOK_BACK_MS = 60 * MINUTE;
export const GIVE_UP_AFTER_MS = 3 * 24 * 60 * MINUTE;
const NEW_FOR_MS = 10 * MINUTE;
const FIRST_FOLLOW_UP_MS = 10 * MINUTE;

export interface CheckSchedule {
  urgency: number;
  /** Null once there is no point in asking again. */
  checkAt: number | null;
}

/** Asks less often as the question ages, and not at all after three days. */
export function nextCheckAt(since: number, now: number, every: number): number | null {
  const checkAt = now + Math.max(every, Math.round((now - since) / 2));
  return checkAt - since > GIVE_UP_AFTER_MS ? null : checkAt;
}

/** Delivered mail is still asked about a few times, when nothing else waits: a bounce or a complaint can follow. */
export function scheduleCheck(
  receipt: { acceptedAt: number; urgency: number },
  settled: boolean,
  now: number,
  every: number,
): CheckSchedule {
  const age = now - receipt.acceptedAt;
  if (settled) {
    const checkAt = now + Math.max(FIRST_FOLLOW_UP_MS, age * 10);
    return { urgency: URGENCY.followUp, checkAt: checkAt - receipt.acceptedAt > GIVE_UP_AFTER_MS ? null : checkAt };
  }
  const urgency = age > NEW_FOR_MS ? Math.max(receipt.urgency, URGENCY.unsettled) : receipt.urgency;
  return { urgency, checkAt: nextCheckAt(receipt.acceptedAt, now, every) };
}
