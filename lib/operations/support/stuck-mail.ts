import { and, eq, gt, or } from "drizzle-orm";
import { z } from "zod";
import { anyText } from "@/db/database";
import { deliveries, messages } from "@/db/schema/messages";
import { iso } from "@/lib/base/clock";
import { appQuery, ofApp } from "@/lib/ledger/apps";
import { type Context, report } from "@/lib/ledger/context";
import { presentMessage } from "@/lib/ledger/messages/present";
import { messageView } from "@/lib/ledger/messages/views";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { isMissed } from "@/lib/reports/missed-sign-ins";
import { DUE_SINCE, isUnsent } from "@/lib/reports/waiting-mail";
import { epochMs } from "@/lib/reports/window";

export const stuckMailQuery = pageQuery.extend(appQuery.shape);

export const stuckMailView = messageView.extend({ personId: z.string(), waitingSince: z.iso.datetime() });
export type StuckMail = z.output<typeof stuckMailView>;

/** Secret mail, or mail on a stream with `alertAfter`, that has not gone or has just expired unsent. The oldest first. */
export function listStuckMail(
  ctx: Context,
  { app, cursor, limit }: z.output<typeof stuckMailQuery>,
): Promise<Page<StuckMail>> {
  const urgent = Object.entries(ctx.settings.streams).flatMap(([stream, { alertAfter }]) => (alertAfter ? stream : []));
  const now = ctx.clock.now();
  return report(ctx, async (read) => {
    const rows = await read.db
      .select({ message: messages, delivery: deliveries, since: epochMs(DUE_SINCE) })
      .from(deliveries)
      .innerJoin(messages, eq(messages.id, deliveries.id))
      .where(
        and(
          or(and(isUnsent(now), or(eq(deliveries.secret, true), anyText(deliveries.stream, urgent))), isMissed(now)),
          ofApp(deliveries.app, app),
          cursor ? gt(deliveries.id, cursor) : undefined,
        ),
      )
      .orderBy(deliveries.id)
      .limit(limit + 1);
    const items = rows.map(({ message, delivery, since }) => ({
      ...presentMessage(read, message, delivery),
      personId: delivery.addressHash,
      waitingSince: iso(since),
    }));
    return toPage(items, limit);
  });
}
