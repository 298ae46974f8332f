import { type SQL, sql } from "drizzle-orm";
import { DAY } from "@/lib/base/clock";
import { firstIdAt } from "@/lib/base/ids";

/** The same account has asked for the same kind of secret mail again, so this one no longer matters. */
export const WAS_ASKED_AGAIN = sql<boolean>`(deliveries.secret and exists (
  select from messages own
    join messages later on later.address_hash = own.address_hash and later.id > own.id
      and later.account_hash is not distinct from own.account_hash
    join deliveries again on again.id = later.id
  where own.id = deliveries.id and again.secret and again.app = deliveries.app
    and again.template is not distinct from deliveries.template and again.reason is distinct from 'cancelled' offset 0))`;

/** The last day's secret mail that expired unsent. It needs no decision, but its owner is still locked out. */
export const isMissed = (now: number): SQL =>
  sql`(deliveries.state = 'closed' and deliveries.reason = 'expired' and deliveries.secret
    and deliveries.id >= ${firstIdAt(now - DAY)}::uuid and not ${WAS_ASKED_AGAIN})`;
