import type { Envelope } from "@/db/schema/messages";
import type { Context } from "@/lib/ledger/context";
import type { NewCopy } from "@/lib/ledger/messages/write-messages";
import type { Addressee } from "./recipients";

/** A copy is found by its address alone: the account, the reference, the tags and the key lead to its message. */
export function prepareCopy(
  { vault }: Context,
  original: NewCopy & { envelope: Envelope },
  to: Addressee,
  id: string,
): NewCopy {
  const { message, delivery, envelope } = original;
  const own = { id, addressHash: vault.hash("address", to.folded) };
  const unique = vault.hash("key", `sl:${id}`);
  const unfindable = {
    accountHash: null,
    referenceHash: null,
    foldedAccountHash: null,
    foldedReferenceHash: null,
    tagHashes: null,
    capHash: null,
  };
  return {
    message: {
      ...message,
      ...unfindable,
      ...own,
      keyHash: unique,
      contentHash: unique,
      localPartHash: vault.hash("local-part", to.localPart),
      envelope: vault.seal<Envelope>({ ...envelope, to: to.address, accountId: null, digests: {} }),
    },
    delivery: {
      ...delivery,
      ...own,
      domain: to.domain,
      copyOf: message.id,
      kind: to.kind,
    },
  };
}
