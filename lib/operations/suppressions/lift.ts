import { setTimeout as delay } from "node:timers/promises";
import { eq } from "drizzle-orm";
import { z } from "zod";
import { insertRows } from "@/db/rows";
import { type LiftRow, lifts } from "@/db/schema/lifts";
import { type SuppressionRow, suppressions } from "@/db/schema/suppressions";
import { SECOND } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { isId } from "@/lib/base/ids";
import { flagInput, noteInput } from "@/lib/base/parse";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { deedsSince } from "@/lib/ledger/messages/changed-since";
import { liftAtProvidersNow } from "./lift-at-providers";
import { retryAfterLift } from "./retry-freed";

/** How long the answer waits for the providers. Asking them goes on after it. */
const PATIENCE_MS = 5 * SECOND;

export const liftQuery = z.object({
  note: noteInput,
  retry: flagInput.describe("Also retry all that it blocked, unless another entry still blocks it."),
  version: z.coerce.number().int().optional().describe("Lift only if the entry still has this version."),
});

/** Mailing someone who reported us as spam risks the sender's reputation, and in places breaks the law. */
export const mayLiftComplaints = ({ actor }: Context): boolean => actor.permissions.includes("admin");

/** Why this caller cannot lift a standing entry, if they cannot. */
export function refuseLift(ctx: Context, { reason }: SuppressionRow): Problem | null {
  if (reason !== "complaint" || mayLiftComplaints(ctx)) return null;
  return new Problem("forbidden", "This person reported our mail as spam. Only an admin can lift a complaint.");
}

interface LiftOptions {
  bulkLiftId?: string | null;
  retry?: boolean;
  atProviders?: boolean;
}

/** Stores what is left to do in the lift's own transaction, so that a crash or an outage cannot lose it. */
export async function queueProviderLifts(
  tx: Context,
  ids: readonly string[],
  { bulkLiftId = null, retry = false, atProviders = true }: LiftOptions = {},
): Promise<void> {
  if (ids.length === 0) return;
  const { permissions, ...asker } = tx.actor;
  const rest = {
    bulkLiftId,
    retryWaiting: retry,
    retryBy: retry && !bulkLiftId ? asker : null,
    dueAt: atProviders && [...tx.providers.values()].some((provider) => provider.suppressions) ? tx.clock.now() : null,
    attemptCount: 0,
    providers: [],
  };
  await tx.db.execute(
    insertRows(
      lifts,
      ids.map((id): LiftRow => ({ id, ...rest })),
    ),
  );
}

async function lockStanding(tx: Context, id: string, version: number | undefined): Promise<SuppressionRow> {
  const [entry] = isId(id) ? await tx.db.select().from(suppressions).where(eq(suppressions.id, id)).for("update") : [];
  if (!entry) throw noSuch("standing suppression");
  if (entry.liftedAt !== null) {
    const deeds = await deedsSince(tx, entry.id, entry.version - 1);
    throw new Problem("not_found", ["This suppression no longer stands.", ...deeds].join(" "));
  }
  if (version !== undefined && version !== entry.version)
    throw new Problem("wrong_state", "Its causes have changed since you saw it, so nothing was lifted. Look again.");
  return entry;
}

/** Lifts the entry with all its causes, here and then at each provider. What they leave undone, a pass finishes. */
export async function liftSuppression(
  ctx: Context,
  id: string,
  { note, retry, version }: z.output<typeof liftQuery>,
): Promise<void> {
  await transact(ctx, async (tx) => {
    const entry = await lockStanding(tx, id, version);
    const refusal = refuseLift(tx, entry);
    if (refusal) throw refusal;
    const detail = { version: entry.version, reason: entry.reason, stream: entry.stream, retry };
    await apply(tx, { lift: [{ entry }], audit: [{ action: "suppression.lift", subjectId: entry.id, note, detail }] });
    if (!entry.observed) await queueProviderLifts(tx, [id], { retry });
  });
  const finishing = liftAtProvidersNow(ctx, id)
    .then(() => transact(ctx, (tx) => retryAfterLift(tx, eq(lifts.id, id))))
    .then(ctx.wake, (error: unknown) => ctx.log.error({ error }, "a lift is left to its pass"));
  await Promise.race([finishing, delay(PATIENCE_MS, undefined, { ref: false })]);
}
