import type { DeliveryRow } from "@/db/schema/messages";
import { maskAddressesIn } from "@/lib/base/address";
import { messageIdOf } from "@/lib/policy/request";
import { streamOf } from "@/lib/settings/settings";
import type { Context } from "../context";
import { readHeadings } from "./content";
import type { ListedMessage, MessageView } from "./views";

/** Whether people may read this mail. What came as secret stays so, whatever its stream has become since. */
export const isReadable = (
  { settings }: Context,
  { stream, secret, verificationId }: Pick<DeliveryRow, "stream" | "secret" | "verificationId">,
): boolean => streamOf(settings, stream).readable && !secret && verificationId === null;

export async function withSubjects<Message extends MessageView>(
  ctx: Context,
  messages: readonly Message[],
): Promise<(Message & ListedMessage)[]> {
  const readable = new Set(messages.filter((message) => isReadable(ctx, message)));
  const headings = await readHeadings(ctx, [...readable].map(messageIdOf));
  return messages.map((message) => {
    const heading = readable.has(message) && headings.get(messageIdOf(message));
    return { ...message, subject: heading ? maskAddressesIn(heading.subject) : null };
  });
}
