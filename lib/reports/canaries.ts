import { and, desc, eq, isNull, sql } from "drizzle-orm";
import { z } from "zod";
import { query } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import { maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { type Context, report } from "@/lib/ledger/context";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { type Cover, coverSince } from "@/lib/ledger/periods";
import { SUPPRESSION_REASONS } from "@/lib/policy/vocabulary";
import { IS_TERMINAL_FAILURE } from "./signals";
import { outcomesIn, tallyIn } from "./tallies";
import { madeSince, windowQuery } from "./window";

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

/** Both arms of a stream, as sums for each field of `Arm`. */
function countArms({ db }: Context, stream: string, cover: Cover) {
  return query<{ canary: boolean; field: string; value: number }>(
    db,
    sql`select canary, field, value::float8 from (
          select canary, sum(messages) as messages, sum(messages) filter (where ${IS_TERMINAL_FAILURE}) as terminal, sum(attempts) as attempts
          from ${outcomesIn(cover)} counts where stream = ${stream} group by canary
        ) sums, lateral (values ('messages', messages), ('terminal', terminal), ('attempts', attempts)) fields (field, value)
      union all select split_part(series, ' ', 1)::boolean, split_part(series, ' ', 2), sum(amount)
        from ${tallyIn("arms", cover)} tally where split_part(series, ' ', 3) = ${stream} group by series`,
  );
}

/** Each stream that has a canary, set beside the rest of that stream. */
export function listCanaries(ctx: Context, window: number): Promise<CanaryView[]> {
  return report(ctx, async (read) => {
    const cover = await coverSince(read, ctx.clock.now() - window);
    const views: CanaryView[] = [];
    for (const [stream, { canary }] of Object.entries(ctx.settings.streams)) {
      if (!canary) continue;
      const sums = await countArms(read, stream, cover);
      const arm = (inCanary: boolean): Arm => {
        const sumOf = (field: string): number =>
          sums.find((row) => row.canary === inCanary && row.field === field)?.value ?? 0;
        return armView.parse(Object.fromEntries(Object.keys(armView.shape).map((field) => [field, sumOf(field)])));
      };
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
