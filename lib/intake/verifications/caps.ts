import { and, count, desc, eq, gt } from "drizzle-orm";
import { anyText } from "@/db/database";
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
      `The last one was made less than ${formatDuration(resendCooldown)} ago. Try again later.`,
      { retryAfterMs },
    );
}

/** How many links count against the cap of each of these mailboxes, by hash. */
export async function linksLately({ db, clock, settings }: Context, hashes: string[]): Promise<Map<string, number>> {
  const rows = await db
    .select({ hash: links.mailboxHash, count: count() })
    .from(links)
    .where(
      and(anyText(links.mailboxHash, hashes), gt(links.createdAt, clock.now() - settings.verification.perMailbox.per)),
    )
    .groupBy(links.mailboxHash);
  return new Map(rows.map((row) => [row.hash, row.count]));
}

/**
 * When each of the next `wanted` links may go: now, or once the overall cap has room again. The excess is held, not
 * refused.
 */
export async function timesWithinOverallCap({ db, clock, settings }: Context, wanted: number): Promise<number[]> {
  const { max, per } = settings.verification.overall;
  const now = clock.now();
  const skipped = Math.max(0, max - wanted);
  const newestFirst = await db
    .select({ sendAt: links.sendAt })
    .from(links)
    .where(gt(links.sendAt, now - per))
    .orderBy(desc(links.sendAt))
    .offset(skipped)
    .limit(max - skipped);
  const times: number[] = [];
  for (let next = 0; next < wanted; next++) {
    // Each takes the place of the link that came `max` before it.
    const replaced = next < max ? newestFirst[max - 1 - next - skipped]?.sendAt : times[next - max];
    times.push(replaced === undefined ? now : replaced + per);
  }
  return times;
}
