import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { anyText, array, query } from "@/db/database";
import { iso } from "@/lib/base/clock";
import { gistOf } from "@/lib/base/gist";
import { firstIdAt } from "@/lib/base/ids";
import { FATES, HAS_FATE } from "@/lib/intake/messages/fates";
import { isLate } from "@/lib/intake/messages/held-up";
import { type Context, report } from "@/lib/ledger/context";
import { type Cover, coverSince, fromRows, periodOf } from "@/lib/ledger/counts/periods";
import { pageQuery } from "@/lib/ledger/page";
import { pathTo } from "./affected";
import {
  ADDED_UP,
  asSumColumns,
  BY_DOMAIN,
  CAUSE_SAMPLE,
  FAILURES_BY_DOMAIN,
  SUM_COLUMNS,
  SUMS,
} from "./domain-counts";
import { deferralsBegin, readDeferring } from "./domain-waves";
import { countWhere, madeSince, windowQuery } from "./window";

/** What is usual is read from this many messages before the window. */
const USUAL_SAMPLE = 50_000;
const LONGEST_CAUSE = 300;
/** This many failures, as at a mistyped domain, do not put it ahead of those with more mail. */
const STRAY = 2;

export const domainsQuery = windowQuery.extend({ limit: pageQuery.shape.limit.unwrap().default(100) });

const tallyView = z.object({
  messages: z.int(),
  delivered: z.int(),
  deferred: z.int().describe("Waiting after a deferral, here or at the provider."),
  bounced: z.int().describe("The mailbox does not exist."),
  refused: z.int().describe("Any other final refusal by the recipient's side."),
  complaints: z.int(),
});
export type Tally = z.output<typeof tallyView>;

export const domainsView = z.object({
  since: z.iso.datetime().describe("Messages count by when they were taken in."),
  domains: z
    .int()
    .describe("How many had mail in the window. `items` has those with the most failures, then the most mail."),
  items: z.array(
    z.object({
      domain: z.string(),
      ...tallyView.shape,
      waiting: z.int().describe("Due and not sent yet, whatever the cause. Some may count as `deferred` too."),
      usual: tallyView
        .nullable()
        .describe(`Its part of the ${USUAL_SAMPLE.toLocaleString("en")} messages before the window.`),
      cause: z.string().nullable().describe("The commonest reply among its newest failures."),
    }),
  ),
  stillDeferred: z
    .array(z.object({ domain: z.string(), messages: z.int(), cause: z.string().nullable(), path: z.string() }))
    .describe("Mail from before the window that is still deferred, with the dashboard page that lists it."),
});
export type Domains = z.output<typeof domainsView>;

const TALLY = sql.join(
  [
    sql`count(*)::int as messages`,
    ...FATES.map((fate) => sql`${countWhere(HAS_FATE[fate])} as ${sql.identifier(fate)}`),
  ],
  sql`, `,
);

/** Replies that differ only in a queue id, a time or an address are one cause. */
function commonest(replies: readonly string[]): string | null {
  const shapes = replies.map((reply) => reply.replace(/\S*@\S*|\b(?=[\w-]*\d)[\w-]{4,}/g, ""));
  const counts = shapes.map((shape) => shapes.filter((other) => other === shape).length);
  return replies[counts.indexOf(Math.max(...counts))] ?? null;
}

async function readCauses(
  { db }: Context,
  domains: readonly string[],
  cover: Cover,
): Promise<(domain: string) => string | null> {
  const rows = await query<{ domain: string; reply: string | null }>(
    db,
    sql`select domain, coalesce(
          (select coalesce(diagnostic, 'The provider said only “' || label || '”.') from events where message_id = failed.id and round = failed.round
            and type in ('failed', 'deferred') order by diagnostic is null, received_at desc limit 1),
          (select body from attempts where message_id = failed.id order by number desc limit 1)) as reply
        from (select id, row_number() over (partition by domain order by id desc) as place from (
            select domain, failed_ids from ${fromRows(cover.spans, FAILURES_BY_DOMAIN)} counts where ${anyText(sql`domain`, domains)}
            union all select named.domain, failed_ids from unnest(${array(domains, "text")}) named (domain), lateral (
              select failed_ids from domain_counts where domain = named.domain and failed_ids is not null and ${cover.isCounted}
              order by period desc fetch first ${sql.raw(String(CAUSE_SAMPLE))} rows with ties) stored
          ) groups, unnest(failed_ids) id) newest,
          lateral (select id, round, domain from deliveries where id = newest.id limit 1) failed
        where place <= ${CAUSE_SAMPLE} order by place`,
  );
  const replies = new Set(rows.flatMap(({ reply }) => reply || []));
  const gists = new Map([...replies].map((reply) => [reply, [...gistOf(reply)].slice(0, LONGEST_CAUSE).join("")]));
  return (domain) =>
    commonest(rows.filter((row) => row.domain === domain).flatMap(({ reply }) => gists.get(reply ?? "") ?? []));
}

/** Rows to add up by domain: whole weeks and days less their stale periods, the periods before the first day, and the rest from the rows. */
function talliesIn({ since, spans, isCounted, isStale }: Cover): SQL {
  const [firstDay, firstWeek] = [SUMS.days, SUMS.weeks].map(({ ms }) => periodOf(Math.ceil(since / ms) * ms));
  return sql`(select domain, ${SUM_COLUMNS} from domain_weeks where period >= ${firstWeek}
    union all select domain, ${SUM_COLUMNS} from domain_days where period >= ${firstDay} and period < ${firstWeek}
    union all select domain, ${asSumColumns(-1)} from domain_counts where period >= ${firstDay} and ${isStale}
    union all select domain, ${asSumColumns(1)} from domain_counts where period < ${firstDay} and ${isCounted}
    union all select domain, ${asSumColumns(1)} from ${fromRows(spans, BY_DOMAIN)} counts)`;
}

/** What is due changes with the clock, so no stored count can hold it. */
async function readWaiting({ db, clock }: Context, since: number): Promise<Map<string, number>> {
  const rows = await query<{ domain: string; waiting: number }>(
    db,
    sql`select domain, count(*)::int as waiting from (select id, domain from deliveries where ${isLate(clock.now())} offset 0) due
      where ${madeSince(sql`id`, since)} group by domain`,
  );
  return new Map(rows.map(({ domain, waiting }) => [domain, waiting]));
}

/** The first `limit` domains with their causes, and how many there are in all. */
async function readRanked(ctx: Context, since: number, limit: number) {
  const cover = await coverSince(ctx, since);
  const rows = await query<Tally & { domain: string; domains: number }>(
    ctx.db,
    sql`select *, (count(*) over ())::int as domains
      from (select domain, ${ADDED_UP} from ${talliesIn(cover)} parts group by domain having sum(messages) > 0) tallies
      order by nullif(greatest(deferred + bounced + refused, ${STRAY}), ${STRAY}) desc nulls last, messages desc, domain limit ${limit}`,
  );
  const failing = rows.filter(({ deferred, bounced, refused }) => deferred + bounced + refused > 0);
  const causeAt = await readCauses(
    ctx,
    failing.map(({ domain }) => domain),
    cover,
  );
  const waiting = await readWaiting(ctx, since);
  return {
    domains: rows[0]?.domains ?? 0,
    ranked: rows.map(({ domains: _, ...row }) => ({
      ...row,
      waiting: waiting.get(row.domain) ?? 0,
      cause: causeAt(row.domain),
    })),
  };
}

async function readUsual({ db }: Context, since: number): Promise<Map<string, Tally>> {
  const rows = await query<Tally & { domain: string }>(
    db,
    sql`select domain, ${TALLY}
      from (select * from deliveries where id < ${firstIdAt(since)}::uuid order by id desc limit ${USUAL_SAMPLE}) deliveries
      group by domain`,
  );
  return new Map(rows.map(({ domain, ...tally }) => [domain, tally]));
}

async function readStillDeferred(ctx: Context, windowStart: number): Promise<Domains["stillDeferred"]> {
  const from = await deferralsBegin(ctx);
  if (from >= windowStart) return [];
  const [all, inWindow] = [await readDeferring(ctx, from), await readDeferring(ctx, windowStart)];
  const earlier = all
    .map(({ domain, deferred }) => ({
      domain,
      messages: deferred - (inWindow.find((row) => row.domain === domain)?.deferred ?? 0),
    }))
    .filter(({ messages }) => messages > 0);
  if (earlier.length === 0) return [];
  const domains = earlier.map(({ domain }) => domain);
  const causeAt = await readCauses(ctx, domains, await coverSince(ctx, from));
  return earlier.map(({ domain, messages }) => ({
    domain,
    messages,
    cause: causeAt(domain),
    path: pathTo("/messages", { domain, fate: "deferred", since: iso(from), until: iso(windowStart) }),
  }));
}

export async function readDomains(ctx: Context, { window, limit }: z.output<typeof domainsQuery>): Promise<Domains> {
  const since = ctx.clock.now() - window;
  const [{ domains, ranked }, usual, stillDeferred] = await Promise.all([
    report(ctx, (read) => readRanked(read, since, limit)),
    report(ctx, (read) => readUsual(read, since)),
    report(ctx, (read) => readStillDeferred(read, since)),
  ]);
  const items = ranked.map((row) => ({ ...row, usual: usual.get(row.domain) ?? null }));
  return { since: iso(since), domains, items, stillDeferred };
}
