import { anyId, anyText } from "@/db/database";
import { verificationKeys, verifications } from "@/db/schema/verifications";
import { isProblem } from "@/lib/base/errors";
import { gatherer } from "@/lib/base/gather";
import { appOf } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import type { VerificationView } from "@/lib/ledger/messages/views";
import { linksLately, timesWithinOverallCap } from "./caps";
import { findVerifications } from "./get";
import { type IssuedLink, mailboxHashOf, makeLink } from "./issue-link";
import { type Keyed, rememberKeys } from "./keyed";
import { withLinksLock } from "./links-lock";
import { type Start, storeStarts } from "./start";

const LARGEST_GROUP = 100;

type SignUp = Start & Keyed & Pick<Context, "traceparent">;

/** The accounts and keys among these that the ledger has seen. */
async function seenBefore({ db }: Context, signUps: readonly SignUp[]): Promise<Set<string | null>> {
  const accounts = signUps.map(({ accountHash }) => accountHash);
  const keys = signUps.flatMap(({ keyHash }) => keyHash ?? []);
  const rows = await db
    .select({ hash: verifications.accountHash })
    .from(verifications)
    .where(anyText(verifications.accountHash, accounts))
    .union(
      db
        .select({ hash: verificationKeys.keyHash })
        .from(verificationKeys)
        .where(anyText(verificationKeys.keyHash, keys)),
    );
  return new Set(rows.map(({ hash }) => hash));
}

async function startNewcomers(tx: Context, signUps: readonly SignUp[]): Promise<VerificationView[]> {
  const mailboxes = new Map(signUps.map((signUp) => [signUp, mailboxHashOf(tx, signUp.envelope.email)]));
  const [seen, linksTo, times] = await Promise.all([
    seenBefore(tx, signUps),
    linksLately(tx, [...mailboxes.values()]),
    timesWithinOverallCap(tx, signUps.length),
  ]);
  const started: { start: SignUp; issued: IssuedLink }[] = [];
  for (const [start, mailbox] of mailboxes) {
    const linksSoFar = linksTo.get(mailbox) ?? 0;
    const isKnown = seen.has(start.accountHash) || seen.has(start.keyHash);
    seen.add(start.accountHash);
    if (start.keyHash) seen.add(start.keyHash);
    if (isKnown || linksSoFar >= tx.settings.verification.perMailbox.max) continue;
    try {
      // The transaction is the first request's, and each sign-up has a trace of its own.
      const own = { ...tx, traceparent: start.traceparent };
      started.push({ start, issued: makeLink(own, start, times[started.length] ?? tx.clock.now()) });
      linksTo.set(mailbox, linksSoFar + 1);
    } catch (error) {
      if (!isProblem(error)) throw error;
    }
  }
  if (started.length === 0) return [];
  await storeStarts(tx, started);
  const starts = started.map(({ start }) => start);
  await rememberKeys(tx, starts);
  const ids = starts.map(({ verificationId }) => verificationId);
  return findVerifications(tx, anyId(verifications.id, ids), ids.length);
}

const gather = gatherer<SignUp, VerificationView[]>(LARGEST_GROUP);

/**
 * Starts a new account's verification together with the others that are waiting for the lock, in one transaction.
 * Undefined if there is more to decide: a known account or key, a mailbox at its cap, or mail that cannot be made.
 */
export async function startAsNewcomer(ctx: Context, signUp: SignUp): Promise<VerificationView | undefined> {
  // By app, since a group's mail is made with one app's settings.
  const started = await gather(ctx.db, appOf(ctx), { ...signUp, traceparent: ctx.traceparent }, (close) =>
    withLinksLock(ctx, (tx) => startNewcomers(tx, close())),
  );
  return started.find(({ id }) => id === signUp.verificationId);
}
