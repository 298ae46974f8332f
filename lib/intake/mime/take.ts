import { lockName } from "@/db/database";
import { isProblem } from "@/lib/base/errors";
import { forCaller } from "@/lib/intake/caller";
import { createAllOrNone } from "@/lib/intake/messages/create-all";
import { checkKey } from "@/lib/intake/messages/input";
import { ownHash } from "@/lib/ledger/apps";
import { type Context, transact } from "@/lib/ledger/context";
import { countRepeats } from "@/lib/ledger/messages/write-messages";
import { earlierParts } from "./earlier-parts";
import { ClientLeft, type IsPresent } from "./presence";
import { splitMail } from "./split";
import { createWithOthers } from "./together";
import type { Translation } from "./translate";
import { inMailTerms } from "./wording";

/** Takes the addresses that are new under the sender's key, and counts the others as a repeat. */
async function takeKeyed(tx: Context, mail: Translation): Promise<string | undefined> {
  await lockName(tx.db, ownHash(tx, "key", checkKey(mail.key, "The header Idempotency-Key")));
  const { isKeyTaken, messageIds } = await earlierParts(tx, mail);
  const earlier = mail.recipients.map(({ folded }) => messageIds.get(tx.vault.hash("address", folded)));
  const recipients = mail.recipients.filter((_, index) => !earlier[index]);
  const [first] = await createAllOrNone(tx, splitMail(tx, { ...mail, recipients }, isKeyTaken));
  const repeated = [...new Set(earlier.filter((id) => id !== undefined))];
  await countRepeats(
    tx,
    repeated.map((messageId) => ({ messageId, fields: [] })),
  );
  return earlier[0] ?? first?.id;
}

function store(ctx: Context, mail: Translation, isPresent: IsPresent): Promise<string | undefined> {
  const submissions = mail.hasOwnKey ? [] : splitMail(ctx, mail);
  const [submission, another] = submissions;
  if (submission && !another) return createWithOthers(ctx, { submission, isPresent });
  return transact(ctx, async (tx) => {
    const id = mail.hasOwnKey ? await takeKeyed(tx, mail) : (await createAllOrNone(tx, submissions))[0]?.id;
    if (!(await isPresent())) throw new ClientLeft();
    return id;
  });
}

/** Stores all of a mail or none, and gives its first message's id. */
export async function takeMail(caller: Context, mail: Translation, isPresent: IsPresent): Promise<string> {
  try {
    const id = await store({ ...forCaller(caller), wake: () => undefined }, mail, isPresent);
    caller.wake();
    return id ?? "";
  } catch (error) {
    throw isProblem(error) ? inMailTerms(error) : error;
  }
}
