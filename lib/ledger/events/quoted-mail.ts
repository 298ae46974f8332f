import { anyId } from "@/db/database";
import type { EventRow } from "@/db/schema/evidence";
import { deliveries } from "@/db/schema/messages";
import { withoutQuotes } from "@/lib/base/quotes";
import type { Context } from "../context";
import { LARGE_BYTES, openContent, readContent, readStoredContents } from "../messages/content";
import { MESSAGE_ID } from "../messages/copies";

/** A server that takes a mail does not send it back, so most events cost no reading of content. */
const mayQuote = ({ type, diagnostic }: EventRow): boolean =>
  diagnostic !== null && type !== "accepted" && type !== "delivered";

/** The events, less what each quotes of its mail. One whose message is not known yet stays as it is. */
export async function withoutQuotedMail(ctx: Context, reported: readonly EventRow[]): Promise<EventRow[]> {
  const events = reported.map((event) => ({ ...event }));
  const quoting = events.filter(mayQuote);
  const ids = quoting.flatMap(({ messageId }) => messageId ?? []);
  if (ids.length === 0) return events;
  const addresses = await ctx.db
    .select({ id: deliveries.id, messageId: MESSAGE_ID })
    .from(deliveries)
    .where(anyId(deliveries.id, ids));
  const messageIds = addresses.map(({ messageId }) => messageId);
  for (const [messageId, stored] of await readStoredContents(ctx, messageIds, LARGE_BYTES)) {
    const content = stored.sealed ? openContent(ctx, stored) : await readContent(ctx, messageId);
    const own = new Set<string | null>(addresses.filter((one) => one.messageId === messageId).map(({ id }) => id));
    for (const event of quoting)
      if (content && event.diagnostic && own.has(event.messageId))
        event.diagnostic = withoutQuotes(event.diagnostic, content.mail);
  }
  return events;
}
