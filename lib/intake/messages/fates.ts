import { type SQL, sql } from "drizzle-orm";
import type { EventType } from "@/lib/policy/vocabulary";

const hasEvent = (type: EventType): SQL =>
  sql`exists (select from events where message_id = deliveries.id and round = deliveries.round and type = ${type} offset 0)`;

/** A lapse replaces the reason, so what lay behind it is read from the evidence or the last reply. */
const LAPSED_REFUSAL = sql`coalesce(evidence, (select outcome from attempts
  where message_id = deliveries.id order by number desc limit 1)) in ('refused', 'deferred')`;

export const FATES = ["delivered", "deferred", "bounced", "refused", "complaints"] as const;
export type Fate = (typeof FATES)[number];

/** What the recipient's side has made of a message, as conditions on `deliveries`. Counts and lists both read these. */
export const HAS_FATE: Record<Fate, SQL> = {
  delivered: sql`state = 'delivered'`,
  // A relay defers in its reply. An HTTP provider takes the mail, and reports the deferral later.
  deferred: sql`(state in ('pending_delivery', 'sending') and deferrals > 0 or state = 'accepted' and ${hasEvent("deferred")})`,
  bounced: sql`(state = 'undeliverable' and reason = 'invalid_recipient')`,
  // Mail that a provider will not take as written, or has on its own list, never reached that side.
  refused: sql`(state = 'needs_review' and (reason = 'refused' or reason = 'deadline_exceeded' and deferrals > 0)
    or state = 'closed' and reason = 'lapsed' and ${LAPSED_REFUSAL})`,
  // `is true` has the complaints hashed once. As a join, they would be read again for each period of a list.
  complaints: sql`((deliveries.id in (select message_id from events where type = 'complained')) is true)`,
};

/** The same, as a condition on a table of counts. */
export const countsFate = (fate: Fate): SQL => (fate === "complaints" ? sql`complained` : sql`fate = ${fate}`);

/** A message has at most one of these and `delivered`. A complaint comes on top. */
export const FAILED_FATES = ["deferred", "bounced", "refused"] as const;

export const WAS_SENT = sql`(accepted_at is not null)`;

/** The columns of the tables of counts that `deliveries` lacks. */
export const FATE_COLUMNS = sql`case ${sql.join(
  (["delivered", ...FAILED_FATES] as const).map((fate) => sql`when ${HAS_FATE[fate]} then ${fate}::text`),
  sql` `,
)} end as fate, ${HAS_FATE.complaints} as complained, ${WAS_SENT} as sent, kind is not null as shared`;
