import { and, eq, gt, inArray, lt, lte, not, or, type SQL } from "drizzle-orm";
import { deliveries, HOLDS_SECRET } from "@/db/schema/messages";
import { MINUTE } from "@/lib/base/clock";
import { expireVerifications } from "@/lib/intake/verifications/expire";
import type { Context } from "@/lib/ledger/context";
import { advanceWhere } from "@/lib/ledger/deliveries/advance";
import { refuseUnchecked } from "@/lib/ledger/events/write-events";
import { type Counts, inBatches, type PassLimits } from "@/lib/ledger/pass";
import { readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { removeExpiredSecrets } from "@/lib/ledger/removal/remove";
import { applyEvents } from "./apply-events";
import { closeLapsed } from "./lapse";

const BATCH = 500;
/** How long a bare bounce waits for the provider's suppression list to be asked, before it shows all the same. */
const LONGEST_UNCLASSED_MS = 2 * MINUTE;

/** Messages whose budget ran out at a provider that has accepted other mail since. */
async function recoverable(ctx: Context): Promise<SQL | undefined> {
  const streams = Object.entries(ctx.settings.streams).flatMap(([name, { recovery }]) =>
    recovery === "automatic" ? [name] : [],
  );
  if (streams.length === 0) return undefined;
  const holdsAndPauses = await readHoldsAndPauses(ctx);
  const recovered = [...ctx.providers.keys()]
    .filter((provider) => holdsAndPauses.isHealthy(provider))
    .map((provider) =>
      and(eq(deliveries.provider, provider), lt(deliveries.changedAt, holdsAndPauses.paceOf(provider).acceptedAt)),
    );
  if (recovered.length === 0) return undefined;
  return and(
    eq(deliveries.state, "needs_review"),
    inArray(deliveries.reason, ["attempts_exhausted", "deadline_exceeded"]),
    inArray(deliveries.stream, streams),
    not(deliveries.recovered),
    gt(deliveries.expiresAt, ctx.clock.now()),
    or(...recovered),
  );
}

/** Does what the passing of time calls for. Evidence goes first, so that nothing is decided without what is in hand. */
export async function sweep(ctx: Context, limits: PassLimits): Promise<Counts> {
  const put = (kind: "no_evidence" | "check" | "recover", condition: SQL | undefined): Promise<number> =>
    advanceWhere(ctx, condition, (_, bars) => ({ kind, ...bars }), limits);
  const now = ctx.clock.now();
  await refuseUnchecked(ctx, now - LONGEST_UNCLASSED_MS);
  const counts = {
    events: await inBatches(ctx, limits, BATCH, (size) => applyEvents(ctx, size)),
    withoutEvidence: await put("no_evidence", and(eq(deliveries.state, "unconfirmed"), lte(deliveries.dueAt, now))),
    expired: await put("check", and(eq(deliveries.state, "pending_delivery"), lte(deliveries.expiresAt, now))),
    expiredSecrets: await put(
      "check",
      and(HOLDS_SECRET, inArray(deliveries.state, ["unconfirmed", "needs_review"]), lte(deliveries.expiresAt, now)),
    ),
    recovered: await put("recover", await recoverable(ctx)),
    lapsed: await inBatches(ctx, limits, BATCH, (size) => closeLapsed(ctx, size)),
    expiredVerifications: await inBatches(ctx, limits, BATCH, (size) => expireVerifications(ctx, size)),
  };
  await removeExpiredSecrets(ctx);
  if (counts.withoutEvidence + counts.recovered > 0) ctx.wake();
  return counts;
}
