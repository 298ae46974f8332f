import { and, eq, isNotNull, or } from "drizzle-orm";
import { anyId, anyText } from "@/db/database";
import { type DeliveryRow, type Digests, deliveries, messages } from "@/db/schema/messages";
import type { Context } from "@/lib/ledger/context";
import { lockMessages } from "@/lib/ledger/deliveries/lock";
import { presentMessages } from "@/lib/ledger/messages/present";
import type { MessageView } from "@/lib/ledger/messages/views";
import { mayHaveGone } from "@/lib/policy/delivery";
import { messageIdOf } from "@/lib/policy/request";
import { differingFields } from "./digests";

/** What tells a repeat from another request. */
export interface Identity {
  keyHash: string;
  digests: Digests;
}

export interface Earlier {
  message: MessageView;
  /** Those in which the two requests differ. None makes it a replay. */
  fields: string[];
}

/** Gives a way to find, for a request, the message of an equal one under its key, or else the message that has the key now. */
export async function readEarlier(
  ctx: Context,
  identities: readonly Identity[],
): Promise<(identity: Identity) => Earlier | undefined> {
  const hashes = identities.map(({ keyHash }) => keyHash);
  const rows =
    hashes.length === 0
      ? []
      : await ctx.db
          .select()
          .from(messages)
          .innerJoin(deliveries, eq(deliveries.id, messages.id))
          .where(or(anyText(messages.keyHash, hashes), anyText(messages.formerKeyHash, hashes)));
  const views = await presentMessages(ctx, rows);
  const byKey = new Map<string, { message: MessageView; digests: Digests; hasKey: boolean }[]>();
  for (const [index, { messages: row }] of rows.entries()) {
    const one = {
      message: views[index] as MessageView,
      digests: ctx.vault.open(row.envelope).digests,
      hasKey: !row.formerKeyHash,
    };
    byKey.set(row.formerKeyHash ?? row.keyHash, [...(byKey.get(row.formerKeyHash ?? row.keyHash) ?? []), one]);
  }
  return ({ keyHash, digests }) => {
    const all = (byKey.get(keyHash) ?? []).map((one) => ({ ...one, fields: differingFields(one.digests, digests) }));
    return all.find(({ fields }) => fields.length === 0) ?? all.find(({ hasKey }) => hasKey);
  };
}

/** Those of these messages whose key another has taken. */
export async function replacedAmong({ db }: Context, ids: readonly string[]): Promise<Set<string>> {
  const rows = await db
    .select({ id: messages.id })
    .from(messages)
    .where(and(anyId(messages.id, ids), isNotNull(messages.formerKeyHash)));
  return new Set(rows.map(({ id }) => id));
}

/** Locks these messages, and gives those whose key is free: every address was cancelled, and none can have been mailed. */
export async function lockReplaceable(tx: Context, ids: readonly string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const locked = await lockMessages(tx, ids);
  const keepsKey = (one: DeliveryRow): boolean => one.reason !== "cancelled" || mayHaveGone(one);
  const kept = new Set([...locked.filter(keepsKey).map(messageIdOf), ...(await replacedAmong(tx, ids))]);
  return new Set(locked.map(messageIdOf).filter((id) => !kept.has(id)));
}
