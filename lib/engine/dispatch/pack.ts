import type { DeliveryRow } from "@/db/schema/messages";
import { newId } from "@/lib/base/ids";
import type { Context } from "@/lib/ledger/context";
import { type Content, LARGE_BYTES, openContent } from "@/lib/ledger/messages/content";
import { messageIdOf, wayOf } from "@/lib/policy/request";
import type { Provider } from "@/lib/providers/provider";
import type { Gathered } from "./gather";
import type { PlannedSource } from "./plan";

/** What one claim may take. */
export interface Room {
  slots: number;
  /** The part of `slots` that any mail may use. */
  ordinarySlots: number;
  /** For large mail. The last one may overrun it, so that none is too large ever to go. */
  bytes: number;
}

/** One mail, to one or more of its message's addresses. */
export interface Item {
  messageId: string;
  deliveries: DeliveryRow[];
  /** Null if it is damaged, and absent for large mail, which is read when it is sent. */
  content?: Content | null;
}

/** A request that is yet to be leased. */
export interface Packed {
  source: PlannedSource;
  items: Item[];
  batchId: string | null;
  largeBytes: number;
}

const MOST_BATCH_BYTES = 6_000_000;
/** For what a provider's format adds to each item. */
const ITEM_MARGIN_BYTES = 500;

/** How the claim's provider takes mail now. A size of 1 makes no new batches. */
export interface Batching {
  provider: Provider;
  size: number;
}

function itemsOf(ctx: Context, members: readonly DeliveryRow[], contents: Gathered["contents"]): Item[] {
  return [...new Set(members.map(messageIdOf))].map((messageId) => {
    const stored = contents.get(messageId);
    const deliveries = members.filter((one) => messageIdOf(one) === messageId);
    return { messageId, deliveries, content: stored?.sealed ? openContent(ctx, stored) : undefined };
  });
}

/** The bytes that an item would add to a batch, or null if it goes singly. Secret mail is not kept for a repeat. */
function sizeInBatch(
  { provider, size }: Batching,
  { deliveries: [first], content }: Item,
  { urgent }: PlannedSource,
): number | null {
  if (size <= 1 || urgent || !content || !first || first.secret || first.roundStartedAt !== null) return null;
  if (!provider.batches?.carries(content.mail) || provider.refuses(content.mail)) return null;
  return Buffer.byteLength(JSON.stringify([content.mail, content.incidentalHeaders])) + ITEM_MARGIN_BYTES;
}

/** The members of a batch share every failure, so they must be alike in all that decides what follows from one. */
const kindOf = (delivery: DeliveryRow, { reason }: PlannedSource): string =>
  [wayOf(delivery), reason, delivery.senderHash, delivery.spentAttempts, delivery.strikes].join();

/** Makes requests of what has passed the gate, as far as there is room. Nothing waits to fill a batch. */
export function pack(ctx: Context, { groups, contents }: Gathered, room: Room, batching: Batching): Packed[] {
  const packed: Packed[] = [];
  const filling = new Map<string, { request: Packed; bytes: number }>();
  let bytesLeft = room.bytes;
  for (const { members, source } of groups) {
    const first = members[0] as DeliveryRow;
    const open = filling.get(kindOf(first, source));
    const hasSlot = packed.length < (source.urgent ? room.slots : room.ordinarySlots);
    const stored = contents.get(messageIdOf(first))?.bytes ?? 0;
    const largeBytes = stored > LARGE_BYTES ? stored : 0;
    if (!open && (!hasSlot || (largeBytes > 0 && bytesLeft <= 0))) continue;

    const items = itemsOf(ctx, members, contents);
    const [item] = items as [Item];
    const bytes = sizeInBatch(batching, item, source);
    // Two items of one message would be one item when the batch is made again.
    const fits =
      open &&
      bytes &&
      bytesLeft > 0 &&
      open.bytes + bytes <= MOST_BATCH_BYTES &&
      !open.request.items.some(({ messageId }) => messageId === item.messageId);
    if (fits) {
      open.request.items.push(item);
      open.request.batchId ??= newId(ctx.clock.now());
      open.bytes += bytes;
      // A batch weighs on memory as large mail does.
      open.request.largeBytes += stored;
      bytesLeft -= stored;
      if (open.request.items.length >= batching.size) filling.delete(kindOf(first, source));
    } else if (hasSlot && (largeBytes === 0 || bytesLeft > 0)) {
      bytesLeft -= largeBytes;
      const request = { source, items, batchId: first.batchId, largeBytes };
      packed.push(request);
      if (bytes) filling.set(kindOf(first, source), { request, bytes });
    }
  }
  // In order of id, so that a repeat has the same bytes.
  for (const { items } of packed) items.sort((a, b) => (a.messageId < b.messageId ? -1 : 1));
  return packed;
}
