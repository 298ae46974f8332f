import { type SQL, sql } from "drizzle-orm";
import { query } from "@/db/database";
import { IS_RETRYING } from "@/db/schema/messages";
import { DAY, HOUR, MINUTE } from "@/lib/base/clock";
import { timeOf } from "@/lib/base/ids";
import { HAS_FATE } from "@/lib/intake/messages/fates";
import type { Context } from "@/lib/ledger/context";
import { countsIn, coverSince } from "@/lib/ledger/counts/periods";
import { BY_DOMAIN } from "./domain-counts";
import { countWhere, madeSince } from "./window";

/** Providers give up on deferred mail within three days. */
const LONGEST_DEFERRAL_MS = 3 * DAY;

const UNSETTLED = "pending_delivery,sending,accepted";
const WAVE = { least: 3, share: 0.8, timesTheRest: 3, ofItsMail: 0.2, domains: 3 };

/** Its recipient's side may be the cause. An outage, or a provider's own refusal, says nothing about a domain. */
const MAY_BE_ITS_DOMAIN = sql`(deferrals > 0 or reason in ('refused', 'invalid_recipient')
  or evidence is not null and reason is distinct from 'provider_suppressed')`;

export interface DomainWave {
  domains: string[];
  /** Of all the failures. */
  share: number;
}

/**
 * The few domains that account for these failures, if any. They must have most of them, and mail to other domains must
 * get through far more often since `from`: the largest domain has most of the failures of any outage.
 */
export async function domainsBehind({ db }: Context, failures: SQL, from: number): Promise<DomainWave | null> {
  const worst = await query<{ domain: string; messages: number; total: number }>(
    db,
    sql`select domain, ${countWhere(MAY_BE_ITS_DOMAIN)} as messages, (sum(count(*)) over ())::int as total
      from deliveries where ${failures} and domain is not null group by domain order by 2 desc, 1 limit ${WAVE.domains}`,
  );
  const suspects = worst.filter(({ messages }) => messages >= WAVE.least);
  const [domains, total] = [suspects.map(({ domain }) => domain), worst[0]?.total ?? 0];
  const failed = suspects.reduce((sum, { messages }) => sum + messages, 0);
  if (failed === 0 || failed < WAVE.share * total) return null;
  const isHere = sql`domain in ${domains}`;
  const [mail] = await query<{ here: number; elsewhere: number; gotThrough: number }>(
    db,
    sql`select ${countWhere(isHere)} as here, ${countWhere(sql`not ${isHere} and attempt_count > 0`)} as elsewhere,
        ${countWhere(sql`not ${isHere} and state in ('accepted', 'delivered') and (${failures}) is not true`)} as "gotThrough"
      from deliveries where ${madeSince(sql`id`, from)}`,
  );
  if (!mail?.gotThrough) return null;
  const [here, elsewhere] = [failed / Math.max(mail.here, failed), 1 - mail.gotThrough / mail.elsewhere];
  return here >= WAVE.timesTheRest * elsewhere ? { domains, share: failed / total } : null;
}

export interface Deferring {
  domain: string;
  deferred: number;
  messages: number;
}

/** No mail from before this time is still deferred. Here it can wait for any time, as behind a pause. */
export async function deferralsBegin({ db, clock }: Context): Promise<number> {
  const [oldest] = await query<{ id: string }>(
    db,
    // The offset keeps the planner on the queue, and from walking all ids in order.
    sql`select id from (select id from deliveries where (state = 'sending' or ${IS_RETRYING}) and deferrals > 0 offset 0) deferred
      order by id limit 1`,
  );
  return Math.min(clock.now() - LONGEST_DEFERRAL_MS, oldest ? timeOf(oldest.id) : clock.now());
}

/** The domains that are still deferring mail which came in since then, the worst first. */
export async function readDeferring(ctx: Context, since: number): Promise<Deferring[]> {
  const counts = countsIn(await coverSince(ctx, since), sql`domain_counts`, sql`domain, fate, messages`, BY_DOMAIN);
  return query<Deferring>(
    ctx.db,
    sql`select domain, (sum(messages) filter (where fate = 'deferred'))::int as deferred, sum(messages)::int as messages
      from ${counts} counts group by domain having bool_or(fate = 'deferred') order by 2 desc, 1 limit 100`,
  );
}

export interface TurningAway {
  domain: string;
  /** The filter that lists the mail. */
  filter: Record<string, string>;
}

/** The short one shows a block that has just begun, which the hour's earlier mail would hide. */
const LOOK_BACKS = [HOUR, 5 * MINUTE];

/** The domains whose own servers turn away much of their mail: lately, or by deferring it for longer. */
export async function readTurningAway(ctx: Context, least: number): Promise<TurningAway[]> {
  const withMuch = <Fate extends string>(fate: Fate, rows: (Deferring & Record<Fate, number>)[]): string[] => [
    ...new Set(
      rows.filter((row) => row[fate] >= Math.max(least, WAVE.ofItsMail * row.messages)).map(({ domain }) => domain),
    ),
  ];
  const tallies = LOOK_BACKS.map(
    (span) => sql`select domain, count(*)::int as messages, ${countWhere(HAS_FATE.deferred)} as deferred,
        ${countWhere(sql`state = 'needs_review' and reason = 'refused'`)} as refused
      from deliveries where ${madeSince(sql`id`, ctx.clock.now() - span)} and domain is not null group by domain having count(*) >= ${least}`,
  );
  const lately = await query<Deferring & { refused: number }>(ctx.db, sql.join(tallies, sql` union all `));
  const deferring = withMuch("deferred", [...lately, ...(await readDeferring(ctx, await deferralsBegin(ctx)))]);
  const refusing = withMuch("refused", lately);
  return [
    ...deferring.map((domain) => ({ domain, filter: { domain, fate: "deferred", state: UNSETTLED } })),
    ...refusing.map((domain) => ({ domain, filter: { domain, state: "needs_review", reason: "refused" } })),
  ];
}
