import type { z } from "zod";
import { Problem } from "@/lib/base/errors";
import { addressInput } from "@/lib/base/parse";
import { forCaller } from "@/lib/intake/caller";
import { idInput } from "@/lib/intake/messages/input";
import { ownHash } from "@/lib/ledger/apps";
import { type Context, transact } from "@/lib/ledger/context";
import type { VerificationView } from "@/lib/ledger/messages/views";
import { section } from "@/lib/settings/fields";
import { completeVerification } from "./confirm";
import { latestOf } from "./create";

export const accountInput = section({
  accountId: idInput.describe("The account in your app."),
  email: addressInput.describe("The address that was proved."),
});

/** The address must match, or a link to an account's old address would verify its new one. */
export function completeForAccount(
  caller: Context,
  { accountId, email }: z.output<typeof accountInput>,
): Promise<VerificationView> {
  return transact(forCaller(caller), async (tx) => {
    const latest = await latestOf(tx, ownHash(tx, "account", accountId));
    if (latest?.addressHash !== tx.vault.hash("address", email.folded))
      throw new Problem("not_found", "This account is not verifying this address.", { field: "accountId" });
    return completeVerification(tx, latest.id);
  });
}
