import { and, not, or, type SQL, sql } from "drizzle-orm";
import { at } from "@/db/database";
import { IS_RETRYING, QUEUED_STREAM } from "@/db/schema/messages";
import { failoverOrder } from "@/lib/policy/routing";
import { OUTAGE_REASONS } from "@/lib/policy/stranded";
import type { Settings } from "@/lib/settings/settings";

// Conditions on `deliveries` for mail that has not gone. A count and the list behind its link read the same one.

/** Queued mail that is due by then. The queue's index answers this, so no scheduled mail is read. */
export const isDueBy = (time: number): SQL => sql`(${QUEUED_STREAM} is not null and due_at <= ${at(time)})`;

/** Mail that should have gone by now. Mail with a later `sendAt` is not late. */
export const isLate = (now: number): SQL => sql`(state = 'sending' or ${IS_RETRYING} or ${isDueBy(now)})`;

export const SENDER_IS_HELD = sql`(sender_hash in (select sender_hash from sender_holds))`;

/** Mail in review through this provider's trouble, with nothing wrong in itself. */
export const isStrandedBy = (provider: string): SQL =>
  sql`(state = 'needs_review' and provider = ${provider} and reason in ${OUTAGE_REASONS})`;

const isHealthy = (provider: string): SQL =>
  sql`(not exists (select from paces where paces.provider = ${provider} and pace ->> 'hold' is not null)
    and not exists (select from pauses where pauses.kind = 'provider' and name = ${provider}))`;

/** The provider is the first healthy one in this order, or none is healthy. */
function isNextIn(order: readonly string[], provider: string): SQL | undefined {
  const place = order.indexOf(provider);
  if (place < 0) return sql`false`;
  const noneOf = (names: readonly string[]): SQL => and(...names.map((name) => not(isHealthy(name)))) ?? sql`true`;
  return and(noneOf(order.slice(0, place)), or(isHealthy(provider), noneOf(order.slice(place + 1))));
}

/** Mail that waits for this provider, that its failures have put in review, or whose reply from it was lost. */
export function isHeldUpBy({ streams }: Settings, provider: string, now: number): SQL {
  const needsIt = Object.entries(streams).map(
    ([name, stream]) => sql`stream = ${name} and case when canary
      then ${isNextIn(failoverOrder(stream, true), provider)} else ${isNextIn(stream.providers, provider)} end`,
  );
  return sql`(${isLate(now)} and ${or(sql`provider = ${provider}`, ...needsIt)}
    or ${isStrandedBy(provider)} or in_doubt and provider = ${provider} and state <> 'closed')`;
}
