import { advance } from "@/lib/ledger/advance";
import type { Context } from "@/lib/ledger/context";
import { suppressedAmong } from "@/lib/ledger/suppressed";

/** Takes out of the queue those of these messages that are suppressed, expired, or no longer safe to repeat. */
export async function withhold(ctx: Context, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  const suppressed = await suppressedAmong(ctx, ids);
  await advance(ctx, ids, ({ id }) => ({ kind: "check", suppressed: suppressed.has(id) }));
}
