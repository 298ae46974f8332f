import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import { attempts } from "@/db/schema/attempts";
import { events } from "@/db/schema/evidence";
import { deliveries } from "@/db/schema/messages";
import { isId } from "@/lib/base/ids";
import { redact } from "@/lib/base/redact";
import type { Context } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { presentAttempt, presentEvent } from "@/lib/ledger/messages/present";
import { withSubjects } from "@/lib/ledger/messages/readable";
import { attemptView, eventView, listedMessageView, type MessageView } from "@/lib/ledger/messages/views";
import { findMessages } from "./list";

export const messageDetailView = listedMessageView.extend({
  attempts: z.array(attemptView),
  events: z.array(eventView),
});
export type MessageDetailView = z.output<typeof messageDetailView>;

export async function getMessage(ctx: Context, id: string): Promise<MessageView> {
  const [message] = isId(id) ? await findMessages(ctx, eq(deliveries.id, id), 1) : [];
  if (!message) throw noSuch("message");
  return message;
}

/** An acceptance that an earlier release stored may repeat the subject. An admin's program gets it as that release gave it. */
const replyFor = ({ actor }: Context, body: string | null): string | null =>
  body === null || (actor.kind === "key" && actor.permissions.includes("admin")) ? body : redact(body);

export async function getMessageDetail(ctx: Context, id: string): Promise<MessageDetailView> {
  const message = await getMessage(ctx, id);
  const [[listed], attemptRows, eventRows] = await Promise.all([
    withSubjects(ctx, [message]),
    ctx.db.select().from(attempts).where(eq(attempts.messageId, id)).orderBy(attempts.number),
    ctx.db
      .select()
      .from(events)
      .where(eq(events.messageId, id))
      .orderBy(sql`coalesce(${events.occurredAt}, ${events.receivedAt})`),
  ]);
  return {
    ...message,
    subject: listed?.subject ?? null,
    attempts: attemptRows.map((row) => presentAttempt({ ...row, body: replyFor(ctx, row.body) })),
    events: eventRows.map(presentEvent),
  };
}
