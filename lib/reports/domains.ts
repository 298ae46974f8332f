import { type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { anyText, query } from "@/db/database";
import { iso } from "@/lib/base/clock";
import { gistOf } from "@/lib/base/gist";
import { firstIdAt } from "@/lib/base/ids";
import { FATES, HAS_FATE } from "@/lib/intake/messages/fates";
import { type Context, report } from "@/lib/ledger/context";
import { pageQuery } from "@/lib/ledger/page";
import { countWhere, epochMs, madeSince, windowQuery } from "./window";

/** What is usual is read from this many messages before the window. */
const USUAL_SAMPLE = 50_000;
/** A domain's commonest cause is read from this many of its newest failures. */
const CAUSE_SAMPLE = 25;
const LONGEST_CAUSE = 300;
/** This many failures, as at a mistyped domain, do not put it ahead of those with more mail. */
const STRAY = 2;

export const domainsQuery = windowQuery.extend({ limit: pageQuery.shape.limit.unwrap().default(100) });

const tallyView = z.object({
  messages: z.int(),
  delivered: z.int(),
  deferred: z.int().describe("Waiting after a deferral, here or at the provider."),
  bounced: z.int().describe("The mailbox does not exist."),
  refused: z.int().describe("Any other final refusal."),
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
      usual: tallyView
        .nullable()
        .describe(`Its part of the ${USUAL_SAMPLE.toLocaleString("en")} messages before the window.`),
      cause: z.string().nullable().describe("The commonest reply among its newest failures."),
    }),
  ),
});
export type Domains = z.output<typeof domainsView>;

const ID = sql`id`;
const TALLY = sql.join(
  [
    sql`count(*)::int as messages`,
    ...FATES.map((fate) => sql`${countWhere(HAS_FATE[fate])} as ${sql.identifier(fate)}`),
  ],
  sql`, `,
);
const HAS_FAILED = sql`(${HAS_FATE.deferred} or ${HAS_FATE.bounced} or ${HAS_FATE.refused})`;

/** Replies that differ only in a queue id, a time or an address are one cause. */
function commonest(replies: readonly string[]): string | null {
  const shapes = replies.map((reply) => reply.replace(/\S*@\S*|\b(?=[\w-]*\d)[\w-]{4,}/g, ""));
  const counts = shapes.map((shape) => shapes.filter((other) => other === shape).length);
  return replies[counts.indexOf(Math.max(...counts))] ?? null;
}

async function readCauses(
  { db }: Context,
  domains: readonly string[],
  since: number,
): Promise<(domain: string) => string | null> {
  const rows = await query<{ domain: string; reply: string | null }>(
    db,
    sql`select domain, coalesce(
          (select coalesce(diagnostic, 'The provider said only “' || label || '”.') from events where message_id = failed.id and round = failed.round
            and type in ('failed', 'deferred') order by diagnostic is null, received_at desc limit 1),
          (select body from attempts where message_id = failed.id order by number desc limit 1)) as reply
        from (select id, round, domain, row_number() over (partition by domain order by id desc) as place
          from deliveries where ${madeSince(ID, since)} and ${anyText(sql`domain`, domains)} and ${HAS_FAILED}) failed
        where place <= ${CAUSE_SAMPLE} order by place`,
  );
  return (domain) =>
    commonest(
      rows.flatMap((row) =>
        row.domain === domain && row.reply ? [[...gistOf(row.reply)].slice(0, LONGEST_CAUSE).join("")] : [],
      ),
    );
}

export function readDomains(ctx: Context, { window, limit }: z.output<typeof domainsQuery>): Promise<Domains> {
  const since = ctx.clock.now() - window;
  return report(ctx, async (read) => {
    const rows = await query<Tally & { domain: string; domains: number }>(
      read.db,
      sql`select *, (count(*) over ())::int as domains
        from (select domain, ${TALLY} from deliveries where ${madeSince(ID, since)} and domain is not null group by domain) tallies
        order by nullif(greatest(deferred + bounced + refused, ${STRAY}), ${STRAY}) desc nulls last, messages desc, domain limit ${limit}`,
    );
    const earlier = await query<Tally & { domain: string }>(
      read.db,
      sql`select domain, ${TALLY}
        from (select * from deliveries where id < ${firstIdAt(since)}::uuid order by id desc limit ${USUAL_SAMPLE}) deliveries
        where ${anyText(
          sql`domain`,
          rows.map(({ domain }) => domain),
        )} group by domain`,
    );
    const failing = rows.filter(({ deferred, bounced, refused }) => deferred + bounced + refused > 0);
    const causeAt = await readCauses(
      read,
      failing.map(({ domain }) => domain),
      since,
    );
    const usualAt = new Map(earlier.map(({ domain, ...tally }) => [domain, tally]));
    const items = rows.map(({ domains: _, ...row }) => ({
      ...row,
      usual: usualAt.get(row.domain) ?? null,
      cause: causeAt(row.domain),
    }));
    return { since: iso(since), domains: rows[0]?.domains ?? 0, items };
  });
}

export interface DomainWave {
  domain: string;
  messages: number;
  people: number;
  /** Of all the failures. */
  share: number;
  since: number;
}

const WAVE = { least: 3, share: 0.8, timesTheRest: 3 };

/**
 * The one domain that accounts for these failures, if any. It must have most of them, and fare much worse than the
 * others have since `from`: the largest domain has most of the failures of any outage.
 */
export async function domainBehind(
  { db }: Context,
  failures: SQL,
  from: number,
  least = WAVE.least,
): Promise<DomainWave | null> {
  const [worst] = await query<Omit<DomainWave, "share"> & { total: number }>(
    db,
    sql`select domain, count(*)::int as messages, count(distinct address_hash collate "C")::int as people,
        ${epochMs(sql`min(changed_at)`)} as since, (sum(count(*)) over ())::int as total
      from deliveries where ${failures} and domain is not null group by domain order by 2 desc limit 1`,
  );
  if (!worst || worst.messages < least || worst.messages < WAVE.share * worst.total) return null;
  const { total, ...wave } = worst;
  const [mail] = await query<{ here: number; elsewhere: number }>(
    db,
    sql`select ${countWhere(sql`domain = ${wave.domain}`)} as here, ${countWhere(sql`domain <> ${wave.domain}`)} as elsewhere
      from deliveries where ${madeSince(ID, from)}`,
  );
  if (!mail?.elsewhere) return null;
  const [here, elsewhere] = [
    wave.messages / Math.max(mail.here, wave.messages),
    (total - wave.messages) / mail.elsewhere,
  ];
  return here >= WAVE.timesTheRest * elsewhere ? { ...wave, share: wave.messages / total } : null;
}
