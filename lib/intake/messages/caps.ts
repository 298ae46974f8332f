import { and, desc, gt, or } from "drizzle-orm";
import { anyText } from "@/db/database";
import { messages } from "@/db/schema/messages";
import { formatDuration } from "@/lib/base/duration";
import { Problem } from "@/lib/base/errors";
import type { Context } from "@/lib/ledger/context";
import { streamOf } from "@/lib/settings/settings";
import type { Prepared } from "./prepare";

/** Refusals for those that their stream's `perRecipient` has no room for. Call it under `lockGroups`. */
export async function pastTheirCaps(tx: Context, batch: readonly Prepared[]): Promise<Map<Prepared, Problem>> {
  const capped = batch.flatMap((prepared) => {
    const cap = streamOf(tx.settings, prepared.delivery.stream).perRecipient;
    return cap ? { prepared, ...cap, ...prepared.message, capHash: prepared.message.capHash ?? "" } : [];
  });
  const refused = new Map<Prepared, Problem>();
  if (capped.length === 0) return refused;
  const hashes = capped.map(({ capHash }) => capHash);
  const now = tx.clock.now();
  const isRecent = gt(messages.createdAt, now - Math.max(...capped.map(({ per }) => per)));
  const newestFirst = await tx.db
    .select({ capHash: messages.capHash, keyHash: messages.keyHash, createdAt: messages.createdAt })
    .from(messages)
    .where(
      or(
        and(anyText(messages.capHash, hashes), isRecent),
        anyText(
          messages.keyHash,
          capped.map(({ keyHash }) => keyHash),
        ),
      ),
    )
    .orderBy(desc(messages.createdAt));
  for (const { prepared, capHash, keyHash, max, per } of capped) {
    // A repeat stores nothing.
    if (!prepared.replaces && newestFirst.some((one) => one.keyHash === keyHash)) continue;
    const oldestCounted = newestFirst.filter((one) => one.capHash === capHash && one.createdAt > now - per)[max - 1];
    if (!oldestCounted) newestFirst.unshift({ capHash, keyHash, createdAt: now });
    else {
      const detail = `This mailbox has had ${max} mails on this stream within ${formatDuration(per)}. Try again later.`;
      refused.set(
        prepared,
        new Problem("mailbox_cap", detail, { field: "to", retryAfterMs: oldestCounted.createdAt + per - now }),
      );
    }
  }
  return refused;
}
