import { parseAddress } from "@/lib/base/address";
import type { Context } from "@/lib/ledger/context";

/**
 * What better-auth knows a user by. It stores its `email` field in the clear, so it gets a keyed hash in the form of an
 * address, and the real one is sealed beside it like every other address in the ledger.
 */
export function loginOf({ vault }: Context, email: string): string {
  const hash = vault.hash("address", parseAddress(email)?.folded ?? email);
  return `${Buffer.from(hash, "base64url").toString("hex")}@users.invalid`;
}
