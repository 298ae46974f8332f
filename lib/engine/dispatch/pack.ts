import type { DeliveryRow } from "@/db/schema/messages";
import { type Content, LARGE_BYTES, openContent } from "@/lib/ledger/content";
import type { Context } from "@/lib/ledger/context";
import { messageIdOf } from "@/lib/policy/request";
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

/** Makes requests of what has passed the gate, as far as there is room. */
export function pack(ctx: Context, { groups, contents }: Gathered, room: Room): Packed[] {
  const packed: Packed[] = [];
  let bytesLeft = room.bytes;
  for (const { members, source } of groups) {
    const messageId = messageIdOf(members[0] as DeliveryRow);
    const { bytes = 0, sealed } = contents.get(messageId) ?? {};
    const largeBytes = bytes > LARGE_BYTES ? bytes : 0;
    if (packed.length >= (source.urgent ? room.slots : room.ordinarySlots) || (largeBytes > 0 && bytesLeft <= 0))
      continue;
    bytesLeft -= largeBytes;
    const item = { messageId, deliveries: members, content: sealed ? openContent(ctx, sealed) : undefined };
    packed.push({ source, items: [item], batchId: null, largeBytes });
  }
  return packed;
}
