import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import { deliveries, keyRepeats, messages } from "@/db/schema/messages";
import { getMessageDetail, messageDetailView } from "@/lib/intake/messages/get";
import { type Context, report } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { retryOf } from "@/lib/ledger/deliveries/rules";
import { readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { messageOffers, offerView } from "@/lib/operations/review/offers";
import { countWhere } from "@/lib/reports/window";
import { streamOf } from "@/lib/settings/settings";
import { actionView, readActions } from "./actions";
import { OBSTACLES, obstacleTo } from "./waiting";

export const timelineView = z
  .object({
    message: messageDetailView,
    personId: z.string(),
    budget: z
      .object({ spent: z.int(), attempts: z.int() })
      .describe("Attempts since intake or a person's retry. Probes spend none."),
    blockedBy: z.enum(OBSTACLES).nullable().describe("What keeps a waiting message from going when it is due."),
    droppedHeaders: z.array(z.string()).describe("Headers that came with the mail and were left out of it."),
    offers: z.array(offerView).describe("What this caller can do to it."),
    actions: z.array(actionView),
    repeats: z.object({ replays: z.int(), conflicts: z.int() }).describe("Further requests under its key."),
  })
  .meta({ id: "Timeline" });
export type Timeline = z.output<typeof timelineView>;

/** Everything that happened to one message, and what people did about it. */
export function getTimeline(ctx: Context, id: string): Promise<Timeline> {
  return report(ctx, async (read) => {
    const message = await getMessageDetail(read, id);
    const [delivery] = await read.db.select().from(deliveries).where(eq(deliveries.id, id));
    if (!delivery) throw noSuch("message");
    const [repeats] = await read.db
      .select({ replays: countWhere(sql`kind = 'replay'`), conflicts: countWhere(sql`kind = 'conflict'`) })
      .from(keyRepeats)
      .where(eq(keyRepeats.messageId, id));
    const [stored] = await read.db.select({ envelope: messages.envelope }).from(messages).where(eq(messages.id, id));
    return {
      message,
      droppedHeaders: (stored && ctx.vault.open(stored.envelope).droppedHeaders) ?? [],
      personId: delivery.addressHash,
      budget: {
        spent: delivery.spentAttempts,
        attempts: retryOf(streamOf(ctx.settings, delivery.stream), delivery.canary).attempts,
      },
      blockedBy: obstacleTo(read, await readHoldsAndPauses(read), delivery),
      offers: (await messageOffers(read, [delivery])).get(delivery.id) ?? [],
      actions: await readActions(read, [message.id, message.verificationId ?? message.id]),
      repeats: repeats ?? { replays: 0, conflicts: 0 },
    };
  });
}
