import { inArray, or } from "drizzle-orm";
import { anyText } from "@/db/database";
import { deliveries, messages } from "@/db/schema/messages";
import { differingFields, digestsOf } from "@/lib/intake/messages/digests";
import { ownHash } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { partKey } from "./split";
import type { Translation } from "./translate";

export interface EarlierParts {
  isKeyTaken: boolean;
  /** The message in which each address was taken, by the address's hash. */
  messageIds: Map<string, string>;
}

/**
 * What earlier transactions stored of this mail, as a relay sends one mail in several. Each part's key comes from the
 * mail's and its first address, which is in the headers or is its only one, so all that matter here are found.
 */
export async function earlierParts(ctx: Context, mail: Translation): Promise<EarlierParts> {
  const { key, shown, recipients } = mail;
  const keyHash = ownHash(ctx, "key", key);
  const partHashes = [...shown, ...recipients].map((one) => ownHash(ctx, "key", partKey(ctx, key, one)));
  const found = await ctx.db
    .select({ id: messages.id, keyHash: messages.keyHash, envelope: messages.envelope })
    .from(messages)
    .where(anyText(messages.keyHash, [keyHash, ...partHashes]));
  const none = { isKeyTaken: false, messageIds: new Map() };
  if (found.length === 0) return none;

  const ids = found.map(({ id }) => id);
  const members = await ctx.db
    .select({ id: deliveries.id, copyOf: deliveries.copyOf, addressHash: deliveries.addressHash })
    .from(deliveries)
    .where(or(inArray(deliveries.id, ids), inArray(deliveries.copyOf, ids)));
  const messageIds = new Map(members.map(({ id, copyOf, addressHash }) => [addressHash, copyOf ?? id]));
  const stillShown = new Set(shown.map(({ folded }) => messageIds.get(ctx.vault.hash("address", folded))));
  const digests = digestsOf(mail.content);
  const isSameMail = found.every(({ id, envelope }) => {
    const { to, cc, bcc, ...content } = ctx.vault.open(envelope).digests;
    // A part has a `cc`, if only an empty one, just where its headers showed someone whom it mailed.
    return differingFields(content, digests).length === 0 && (cc === undefined || stillShown.has(id));
  });
  // Another mail under this key is judged as any request is that reuses one.
  return isSameMail ? { isKeyTaken: found.some((one) => one.keyHash === keyHash), messageIds } : none;
}
