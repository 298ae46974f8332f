import { and, eq, isNull, type SQL, sql } from "drizzle-orm";
import { at, query } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { isLate } from "@/lib/intake/messages/held-up";
import type { Context } from "@/lib/ledger/context";
import { countWhere, epochMs } from "./window";

/** When a message should first have gone. Mail with a later `sendAt` has not begun to wait. */
export const DUE_SINCE = sql`coalesce((select min(started_at) from attempts where message_id = deliveries.id), due_at, changed_at)`;

/** Mail that is due, and that no provider is known to have taken. */
export const isUnsent = (now: number): SQL | undefined =>
  and(
    sql`(state = 'needs_review' or state = 'unconfirmed' or ${isLate(now)})`,
    isNull(deliveries.evidence),
    sql`${DUE_SINCE} <= ${at(now)}`,
  );

export interface LateStream {
  stream: string;
  people: number;
  since: number;
  inReview: number;
}

/** The streams whose oldest unsent mail has waited longer than their `alertAfter`, with everyone who waits there. */
export async function lateStreams({ db, clock, settings }: Context): Promise<LateStream[]> {
  const now = clock.now();
  const late: LateStream[] = [];
  for (const [stream, { alertAfter }] of Object.entries(settings.streams)) {
    if (alertAfter === undefined) continue;
    const found = await query<Omit<LateStream, "stream">>(
      db,
      sql`select count(distinct address_hash collate "C")::int as people, ${epochMs(sql`min(${DUE_SINCE})`)} as since,
          ${countWhere(sql`state = 'needs_review'`)} as "inReview"
        from deliveries where ${and(eq(deliveries.stream, stream), isUnsent(now))}
        having min(${DUE_SINCE}) <= ${at(now - alertAfter)}`,
    );
    late.push(...found.map((one) => ({ ...one, stream })));
  }
  return late;
}
