import { and, desc, eq, isNull, sql } from "drizzle-orm";
import { z } from "zod";
import { query } from "@/db/database";
import { deliveries } from "@/db/schema/messages";
import { suppressions } from "@/db/schema/suppressions";
import { maskAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { timeOf } from "@/lib/base/ids";
import { IS_TERMINAL_FAILURE } from "@/lib/intake/messages/filter";
import { type Context, report } from "@/lib/ledger/context";
import { type Cover, coverSince } from "@/lib/ledger/counts/periods";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { SUPPRESSION_REASONS } from "@/lib/policy/vocabulary";
import { outcomesIn, tallyIn } from "./tallies";
import { madeSince, windowQuery } from "./window";

const armView = z.object({
  messages: z.int(),
  terminal: z.int().describe("Messages that are undeliverable or in review."),
  waiting: z.int().describe("Messages that have not been sent yet."),
  delivered: z.int(),
  deliveryMs: z.number().describe("From acceptance to delivery, for those together."),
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
    since: z.iso.datetime().describe("The canary's first message in the window. Both arms count from then."),
    restTemplates: z.array(z.string()).nullable().describe("What the rest is made of. Null for every template."),
    canary: armView,
    rest: armView,
  })
  .meta({ id: "Canary" });
export type CanaryView = z.output<typeof canaryView>;

/** Both arms of a stream, as sums for each field of `Arm`. */
function countArms({ db }: Context, stream: string, templates: string[] | null, cover: Cover) {
  const alike = sql`stream = ${stream} and ${templates ? sql`template in ${templates}` : sql`true`}`;
  return query<{ canary: boolean; field: string; value: number }>(
    db,
    sql`select canary, field, value::float8 from (
          select canary, sum(messages) as messages, sum(messages) filter (where ${IS_TERMINAL_FAILURE}) as terminal,
            sum(messages) filter (where state = 'delivered') as delivered,
            sum(messages) filter (where state in ('pending_delivery', 'sending')) as waiting, sum(attempts) as attempts
          from ${outcomesIn(cover)} counts where ${alike} group by canary
        ) sums, lateral (values ('messages', messages), ('terminal', terminal), ('delivered', delivered), ('waiting', waiting), ('attempts', attempts)) fields (field, value)
      union all select canary, field, sum(amount) from (
          select (series::json ->> 0)::boolean as canary, series::json ->> 1 as stream, series::json ->> 2 as template,
            series::json ->> 3 as field, amount from ${tallyIn("arms", cover)} tally
        ) met where ${alike} group by 1, 2`,
  );
}

/** Mail from before the canary began met other weather, and would thin out the rest's figures. */
async function firstCanarySince(ctx: Context, stream: string, since: number): Promise<number> {
  const isCanary = sql`canary and stream = ${stream}`;
  const [period] = await query<{ at: number | null }>(
    ctx.db,
    sql`select min(at) as at from ${outcomesIn(await coverSince(ctx, since))} counts where ${isCanary}`,
  );
  if (!period?.at) return since;
  const [first] = await query<{ id: string }>(
    ctx.db,
    sql`select id from deliveries where ${madeSince(sql`id`, period.at)} and ${isCanary} order by id limit 1`,
  );
  return first ? timeOf(first.id) : since;
}

/** Each stream that has a canary, set beside the like mail of that stream. */
export function listCanaries(ctx: Context, window: number): Promise<CanaryView[]> {
  return report(ctx, async (read) => {
    const views: CanaryView[] = [];
    for (const [stream, { canary }] of Object.entries(ctx.settings.streams)) {
      if (!canary) continue;
      const since = await firstCanarySince(read, stream, ctx.clock.now() - window);
      // A canary that takes all of its templates' mail can only stand beside the other templates.
      const restTemplates = canary.percent < 100 ? (canary.templates ?? null) : null;
      const sums = await countArms(read, stream, restTemplates, await coverSince(read, since));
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
        since: iso(since),
        restTemplates,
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
