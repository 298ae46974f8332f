import { eq } from "drizzle-orm";
import { deliveries } from "@/db/schema/messages";
import { maskAddress, parseSenders } from "@/lib/base/address";
import type { Context } from "@/lib/ledger/context";
import { readContent } from "@/lib/ledger/messages/content";
import { messageIdOf } from "@/lib/policy/request";
import type { RecipientKind } from "@/lib/policy/vocabulary";
import { getMessageDetail, type MessageDetailView } from "./get";

/** A message with what its headers say. Those are null for secret mail, and once the content is removed. */
export interface Outline {
  message: MessageDetailView;
  addresses: { kind: RecipientKind; addressMasked: string }[];
  from: string | null;
  replyToMasked: string[];
}

export async function getOutline(ctx: Context, id: string): Promise<Outline> {
  const message = await getMessageDetail(ctx, id);
  const [own] = await ctx.db
    .select({ kind: deliveries.kind, secret: deliveries.secret })
    .from(deliveries)
    .where(eq(deliveries.id, message.id));
  const content = own?.secret ? null : await readContent(ctx, messageIdOf(message));
  return {
    message,
    addresses: [{ kind: own?.kind ?? "to", addressMasked: message.toMasked }, ...message.copies],
    from: content?.mail.from ?? null,
    replyToMasked: parseSenders(content?.mail.replyTo).map(({ address }) => maskAddress(address)),
  };
}
