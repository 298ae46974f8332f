import { and, desc, eq, isNull, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { at, query } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import { maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { type Context, report } from "@/lib/ledger/context";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { SUPPRESSION_REASONS } from "@/lib/policy/vocabulary";
import { IS_TERMINAL_FAILURE } from "./signals";
import { countWhere, madeSince, windowQuery } from "./window";

const armView = z.object({
  messages: z.int(),
  terminal: z.int().describe("Messages that are undeliverable or in review."),
  attempts: z.int(),
  throttled: z.int().describe("Attempts that were answered with a 429."),
  delays: z.int().describe("Attempts that were followed by a wait."),
  delayMs: z.number().describe("Those waits together."),
  suppressions: z.int().describe("Addresses."),
  observed: z.int().describe("Addresses that `suppression: observe` recorded and did not suppress."),
});
export type Arm = z.output<typeof armView>;

export const canaryView = z
  .object({
    stream: z.string(),
    percent: z.number(),
    templates: z.array(z.string()).nullable().describe("Null for every template."),
    provider: z.string().nullable(),
    canary: armView,
    rest: armView,
  })
  .meta({ id: "Canary" });
export type CanaryView = z.output<typeof canaryView>;

const NOTHING: Arm = {
  messages: 0,
  terminal: 0,
  attempts: 0,
  throttled: 0,
  delays: 0,
  delayMs: 0,
  suppressions: 0,
  observed: 0,
};

/** One pass over the stream's messages. The waits and suppressions that are joined to it are few. */
function countArms({ db }: Context, stream: string, since: number): Promise<(Arm & { canary: boolean })[]> {
  const total = (column: string): SQL => sql.raw(`coalesce(sum(${column}), 0)::float8`);
  return query(
    db,
    sql`select canary, count(*)::int as messages, ${countWhere(IS_TERMINAL_FAILURE)} as terminal,
        ${total("attempt_count")} as attempts, ${total("throttled")} as throttled, ${total("delays")} as delays,
        ${total("delay_ms")} as "delayMs", ${total("enforced")} as suppressions, ${total("observed")} as observed
      from deliveries left join (
        select message_id, ${countWhere(sql`outcome = 'throttled'`)} as throttled, count(delay_ms)::int as delays, sum(delay_ms::float8) as delay_ms
        from attempts where outcome <> 'accepted' and started_at >= ${at(since)} group by message_id
      ) failed on failed.message_id = id left join (
        select message_id, ${countWhere(sql`not observed`)} as enforced, ${countWhere(sql`observed`)} as observed
        from suppressions where ${madeSince(sql`id`, since)} group by message_id
      ) added on added.message_id = id
      where stream = ${stream} and ${madeSince(sql`id`, since)} group by canary`,
  );
}

/** Each stream that has a canary, set beside the rest of that stream. */
export function listCanaries(ctx: Context, window: number): Promise<CanaryView[]> {
  return report(ctx, async (read) => {
    const views: CanaryView[] = [];
    for (const [stream, { canary }] of Object.entries(ctx.settings.streams)) {
      if (!canary) continue;
      const counts = await countArms(read, stream, ctx.clock.now() - window);
      const arm = (inCanary: boolean): Arm => armView.parse(counts.find((row) => row.canary === inCanary) ?? NOTHING);
      views.push({
        stream,
        percent: canary.percent,
        templates: canary.templates ?? null,
        provider: canary.provider ?? null,
        canary: arm(true),
        rest: arm(false),
      });
    }
    return views;
  });
}

export const observedQuery = pageQuery.extend(windowQuery.shape);

export const observedView = z.object({
  id: z.uuid(),
  addressMasked: z.string().nullable(),
  reason: z.enum(SUPPRESSION_REASONS),
  stream: z.string().nullable().describe("Of the message that caused it."),
  messageId: z.uuid().nullable(),
  diagnostic: z.string().nullable(),
  createdAt: z.iso.datetime(),
});
export type ObservedView = z.output<typeof observedView>;

/** What streams under `suppression: observe` would have suppressed. */
export function listObserved(
  ctx: Context,
  { window, cursor, limit }: z.output<typeof observedQuery>,
): Promise<Page<ObservedView>> {
  return report(ctx, async ({ db, vault, clock }) => {
    const inRange = and(
      madeSince(suppressions.id, clock.now() - window),
      cursor ? sql`${suppressions.id} < ${cursor}::uuid` : undefined,
    );
    const rows = await db
      .select({ entry: suppressions, stream: deliveries.stream })
      .from(suppressions)
      .leftJoin(deliveries, eq(deliveries.id, suppressions.messageId))
      .where(and(eq(suppressions.observed, true), isNull(suppressions.liftedAt), inRange))
      .orderBy(desc(suppressions.id))
      .limit(limit + 1);
    const items = rows.map(({ entry: { id, address, reason, messageId, diagnostic, createdAt }, stream }) => ({
      id,
      addressMasked: address && maskAddress(vault.open(address)),
      reason,
      stream,
      messageId,
      diagnostic,
      createdAt: iso(createdAt),
    }));
    return toPage(items, limit);
  });
}
