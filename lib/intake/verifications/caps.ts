import { and, desc, eq, gt } from "drizzle-orm";
import { links } from "@/db/schema/verifications";
import { formatDuration } from "@/lib/base/duration";
import { Problem } from "@/lib/base/errors";
import type { Context } from "@/lib/ledger/context";

export async function checkMailboxCap({ db, clock, settings }: Context, mailboxHash: string): Promise<void> {
  const { max, per } = settings.verification.perMailbox;
  const now = clock.now();
  const [oldestCounted] = await db
    .select({ createdAt: links.createdAt })
    .from(links)
    .where(and(eq(links.mailboxHash, mailboxHash), gt(links.createdAt, now - per)))
    .orderBy(desc(links.createdAt))
    .offset(max - 1)
    .limit(1);
  if (!oldestCounted) return;
  throw new Problem(
    "mailbox_cap",
    `This mailbox has had ${max} links within ${formatDuration(per)}. Try again later.`,
    {
      field: "email",
      retryAfterMs: oldestCounted.createdAt + per - now,
    },
  );
}

export async function checkCooldown({ db, clock, settings }: Context, verificationId: string): Promise<void> {
  const { resendCooldown } = settings.verification;
  const [last] = await db
    .select({ createdAt: links.createdAt })
    .from(links)
    .where(eq(links.verificationId, verificationId))
    .orderBy(desc(links.createdAt))
    .limit(1);
  const retryAfterMs = (last?.createdAt ?? 0) + resendCooldown - clock.now();
  if (retryAfterMs > 0)
    throw new Problem(
      "resend_cooldown",
      `A link was made less than ${formatDuration(resendCooldown)} ago. Try again later.`,
      { retryAfterMs },
    );
}

/** Now, or if the overall cap is reached, the time at which it has room again. The excess is held, not refused. */
export async function timeWithinOverallCap({ db, settings }: Context, now: number): Promise<number> {
  const { max, per } = settings.verification.overall;
  const [oldestCounted] = await db
    .select({ sendAt: links.sendAt })
    .from(links)
    .where(gt(links.sendAt, now - per))
    .orderBy(desc(links.sendAt))
    .offset(max - 1)
    .limit(1);
  return oldestCounted ? oldestCounted.sendAt + per : now;
}
