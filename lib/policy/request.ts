import type { Delivery } from "./delivery";

// A request is one call to a provider. It holds one item, or several in a batch, and an item is one mail to one or more
// of a message's addresses. Its deliveries share an id, and keep it until their next round.

/** The message that a delivery belongs to, which holds the content. For its recipient it is the same id. */
export const messageIdOf = ({ id, copyOf }: Pick<Delivery, "id" | "copyOf">): string => copyOf ?? id;

export const itemIdOf = ({ id, itemId }: Delivery): string => itemId ?? id;

export const inOneItem = (a: Delivery, b: Delivery): boolean => itemIdOf(a) === itemIdOf(b) && a.round === b.round;

/** The same for the deliveries that went in one request, and for no others. */
export const requestOf = (delivery: Delivery): string => delivery.batchId ?? tagOf(itemIdOf(delivery), delivery.round);

/** Whether these are all the deliveries that their request was made of. */
export const isComplete = (members: readonly Delivery[]): boolean => members.length === members[0]?.requestSize;

/** The same for deliveries that would go the same way. */
export const wayOf = ({ stream, canary, route, routeProvider }: Delivery): string =>
  `${stream} ${canary} ${route} ${routeProvider}`;

/** Those of `everyone` that go with this due delivery: its request if it has one, or else its message's due addresses. */
export function membersWith<D extends Delivery>(due: D, everyone: readonly D[], now: number): D[] {
  if (due.roundStartedAt !== null) return everyone.filter((one) => requestOf(one) === requestOf(due));
  const ready = everyone.filter(
    (one) =>
      messageIdOf(one) === messageIdOf(due) &&
      one.state === "pending_delivery" &&
      (one.dueAt ?? now) <= now &&
      one.roundStartedAt === null &&
      one.round === due.round &&
      wayOf(one) === wayOf(due),
  );
  // With no visible address, one blind copy would have to be shown to the others.
  return ready.some(({ kind }) => kind !== "bcc") ? ready : [due];
}

/** What makes deliveries the members of one request. */
export type Membership = Pick<Delivery, "itemId" | "batchId" | "requestSize">;

/** An item is named after one of its deliveries, which is in no other item in that round. Mail to one address needs no name. */
export function nameOfItem(members: readonly Delivery[]): string | null {
  const named = members.find(({ copyOf }) => copyOf === null) ?? members[0];
  return named?.kind ? (named.itemId ?? named.id) : null;
}

/** The key that goes to the provider. The caller's key is for the first; under it, the first answer would be replayed. */
export function providerKey(callersKey: string, delivery: Delivery): string {
  const { batchId, round } = delivery;
  if (batchId) return `sl:batch:${batchId}`;
  return round === 1 && itemIdOf(delivery) === messageIdOf(delivery) ? callersKey : `sl:${itemIdOf(delivery)}:${round}`;
}

/** An item's id in the provider's metadata, in the alphabet that every provider allows. */
export const tagOf = (itemId: string, round: number): string => `${itemId}_${round}`;

export function readTag(tag: string): { id: string; round: number } | null {
  const [, id, round] = /^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})_(\d{1,6})$/.exec(tag) ?? [];
  return id ? { id, round: Number(round) } : null;
}

/**
 * An item of a batch in doubt that an event has since settled. It stays in the batch's bytes, so that the provider knows
 * the repeat, unless that repeat may be a second copy.
 */
export const ridesAlong = ({ batchId, evidence }: Delivery, members: readonly Delivery[]): boolean =>
  batchId !== null && evidence !== null && !members.some(({ mayRepeat }) => mayRepeat);
