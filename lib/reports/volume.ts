import { and, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { anyText, array, query } from "@/db/database";
import { iso, MINUTE } from "@/lib/base/clock";
import { addDays, type Calendar, calendarIn, daysThrough, isTimeZone } from "@/lib/base/days";
import { Problem } from "@/lib/base/errors";
import { timeOf } from "@/lib/base/ids";
import { NOT_AN_EDGE, timeInput } from "@/lib/base/parse";
import { countsFate } from "@/lib/intake/messages/fates";
import { countedCondition, filterFields, someOf } from "@/lib/intake/messages/filter";
import { type Context, report } from "@/lib/ledger/context";
import { countsIn, coverBetween } from "@/lib/ledger/counts/periods";
import { section } from "@/lib/settings/fields";
import { WITH_KIND } from "./tallies";
import {
  COLUMN_FILTERS,
  COLUMN_NAMES,
  type ColumnFilter,
  type ColumnName,
  GROUPINGS,
  type Grouping,
} from "./volume-columns";

const USUAL_DAYS = 7;

const dayInput = z.iso
  .date(NOT_AN_EDGE)
  .refine((day) => day >= "1970" && day < "9999", "must be in the years 1970 to 9998");
const edgeInput = z.union([dayInput, timeInput], NOT_AN_EDGE);

export const volumeQuery = section({
  since: edgeInput.optional().describe(`A time, or the start of a day. Default: ${USUAL_DAYS} days before \`until\`.`),
  until: edgeInput
    .optional()
    .describe("Taken in before this time, or before this day began. Default: the end of today."),
  by: someOf(GROUPINGS)
    .refine((names) => names.length <= 2 && names[0] !== names[1], "must be one or two different names")
    .prefault("day")
    .describe(`One or two of ${GROUPINGS.join(", ")}, with a comma between.`),
  timeZone: z
    .string()
    .refine(isTimeZone, "must be a time zone, such as Europe/Berlin")
    .default("UTC")
    .describe("Sets the days."),
  app: filterFields.app,
  stream: filterFields.stream,
  template: filterFields.template,
  provider: filterFields.provider,
});
type VolumeQuery = z.output<typeof volumeQuery>;

const groupView = z
  .object({
    day: z.iso.date(),
    app: z.string(),
    stream: z.string(),
    template: z.string().nullable(),
    provider: z.string().nullable(),
  })
  .partial();
export type Group = z.output<typeof groupView>;

const figuresView = z.object({
  total: z.int(),
  sent: z.int().describe("A provider accepted it, whatever came after."),
  delivered: z.int(),
  bounced: z.int().describe("The mailbox does not exist."),
  refused: z.int().describe("Any other final refusal by the recipient's side."),
  complaints: z.int(),
  needsReview: z.int(),
  waiting: z.int().describe("On its way, or scheduled."),
  closed: z.int(),
} satisfies Record<ColumnName, z.ZodType>);
export type Figures = z.output<typeof figuresView>;

export const volumeView = z.object({
  since: z.iso.datetime(),
  until: z.iso.datetime(),
  items: z
    .array(groupView.extend(figuresView.shape))
    .describe("The groups that have mail, in the order of their keys."),
  totals: figuresView,
  unreported: z
    .array(groupView.extend({ provider: z.string(), sent: z.int(), delivered: z.int() }))
    .describe("Each group's mail at providers that never report delivery. Leave it out of a rate of delivery."),
  removedBefore: z.iso
    .datetime()
    .nullable()
    .describe("Set if the range begins before it: retention has removed the finished mail of that part."),
});
export type Volume = z.output<typeof volumeView>;

function rangeOf({ clock }: Context, calendar: Calendar, asked: VolumeQuery): { since: number; until: number } {
  const timeAt = (edge: string | number): number =>
    Math.max(0, typeof edge === "string" ? calendar.startOf(edge) : edge);
  const until = timeAt(asked.until ?? addDays(calendar.dayOf(clock.now()), 1));
  const since = timeAt(asked.since ?? addDays(calendar.dayOf(until - 1), 1 - USUAL_DAYS));
  if (since > until) throw new Problem("invalid_field", "since must not be later than until.", { field: "since" });
  return { since, until };
}

/** The days of a range on which the ledger can have mail. Callers write "always" as the years 1970 to 9999. */
async function daysWithMail({ db }: Context, calendar: Calendar, since: number, until: number): Promise<string[]> {
  const [ends] = await query<{ first: string | null; last: string | null }>(
    db,
    sql`select (select id from deliveries order by id limit 1) as first, (select id from deliveries order by id desc limit 1) as last`,
  );
  if (!ends?.first || !ends.last) return [];
  const [from, through] = [Math.max(since, timeOf(ends.first)), Math.min(until - 1, timeOf(ends.last))];
  return from > through ? [] : daysThrough(calendar.dayOf(from), calendar.dayOf(through));
}

const list = (parts: SQL[]): SQL => sql.join(parts, sql`, `);
const TOLD_APART = sql`state, fate, complained, sent, app, stream, template, provider`;

function sumOf(name: ColumnName): SQL {
  const { sent, fate, state }: ColumnFilter = COLUMN_FILTERS[name];
  const counts = and(sql`true`, sent && sql`sent`, fate && countsFate(fate), state && anyText(sql`state`, state));
  return sql`coalesce(sum(messages) filter (where ${counts}), 0)::int as ${sql.identifier(name)}`;
}

/** Each group's figures for each provider apart, in the order of the groups. */
async function readParts(
  ctx: Context,
  calendar: Calendar,
  { by, app, stream, template, provider }: VolumeQuery,
  { since, until }: { since: number; until: number },
): Promise<(Group & Figures)[]> {
  const days = await daysWithMail(ctx, calendar, since, until);
  if (days.length === 0) return [];
  const starts = by.includes("day") ? days.map(calendar.startOf) : [];
  const counts = countsIn(
    await coverBetween(ctx, since, until, starts),
    sql`message_counts`,
    sql`${TOLD_APART}, messages`,
    sql`select ${TOLD_APART}, count(*)::int as messages from ${WITH_KIND} group by ${TOLD_APART}`,
  );
  const keys = [...new Set<Grouping>([...by, "provider"])];
  const minutes = array(
    starts.map((start) => start / MINUTE),
    "int",
  );
  const keyOf = (key: Grouping): SQL =>
    key === "day" ? sql`width_bucket(floor(at / ${MINUTE})::int, ${minutes}) as day` : sql`${sql.identifier(key)}`;
  const places = sql.raw(keys.map((_, index) => index + 1).join(", "));
  const rows = await query<Omit<Group, "day"> & Figures & { day?: number }>(
    ctx.db,
    sql`select ${list([...keys.map(keyOf), ...COLUMN_NAMES.map(sumOf)])} from ${counts} deliveries
      where ${countedCondition(ctx, { app, stream, template, provider }) ?? sql`true`} group by ${places} order by ${places}`,
  );
  return rows.map((row) => ({ ...row, day: row.day === undefined ? undefined : days[row.day - 1] }));
}

function addUp(parts: readonly Figures[]): Figures {
  const sums = COLUMN_NAMES.map((name) => [name, parts.reduce((sum, part) => sum + part[name], 0)]);
  return figuresView.parse(Object.fromEntries(sums));
}

/** How much mail a range took in, and what became of it. */
export async function readVolume(ctx: Context, asked: VolumeQuery): Promise<Volume> {
  const calendar = calendarIn(asked.timeZone);
  const range = rangeOf(ctx, calendar, asked);
  const parts = await report(ctx, (read) => readParts(read, calendar, asked, range));
  const groupOf = (part: Group): Group => Object.fromEntries(asked.by.map((key) => [key, part[key]]));
  const items = new Map<string, Group & Figures>();
  for (const part of parts) {
    const name = JSON.stringify(groupOf(part));
    const earlier = items.get(name);
    items.set(name, { ...groupOf(part), ...addUp(earlier ? [earlier, part] : [part]) });
  }
  const keptSince = ctx.clock.now() - ctx.settings.retention.records;
  return {
    since: iso(range.since),
    until: iso(range.until),
    items: [...items.values()],
    totals: addUp(parts),
    unreported: parts.flatMap(({ provider, sent, delivered, ...part }) =>
      provider && sent > 0 && ctx.providers.get(provider)?.abilities.eventLagMs === null
        ? [{ ...groupOf(part), provider, sent, delivered }]
        : [],
    ),
    removedBefore: range.since < keptSince ? iso(keptSince) : null,
  };
}
