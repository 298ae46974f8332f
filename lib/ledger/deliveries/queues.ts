import { and, type SQL, sql } from "drizzle-orm";
import { anyId, anyText, array, json, query } from "@/db/database";
import { type DeliveryRow, deliveries, QUEUE_KEY, QUEUED_STREAM } from "@/db/schema/messages";
import type { Context } from "../context";
import { contentBytes, LARGE_BYTES } from "../messages/content";
import { byId, inCompanyOf, MESSAGE_ID } from "../messages/copies";
import { WAITS_FOR_OLDER } from "./bars";
import { readDelivery } from "./lock";

/** The waiting mail of one app and stream that goes one way: its retries, or its untried mail. */
export interface Queue extends Pick<DeliveryRow, "stream" | "app" | "canary" | "route" | "routeProvider"> {
  untried: boolean;
  /** Its earliest. */
  dueAt: number;
}

const KEY = sql.join([...QUEUE_KEY], sql`, `);

const keyOf = (queue: SQL): SQL =>
  sql`${queue}.stream, ${queue}.app, ${queue}.canary, ${queue}.route, coalesce(${queue}."routeProvider", ''), ${queue}.untried`;

/** The queues that have mail due. It steps from one to the next in the index, so a backlog or an unused stream costs nothing. */
export function readDueQueues({ db, clock }: Context): Promise<Queue[]> {
  const first = (after: SQL): SQL =>
    sql`(select stream, app, canary, route, route_provider as "routeProvider", attempt_count = 0 as untried,
        (extract(epoch from due_at) * 1000)::float8 as "dueAt"
      from deliveries where ${QUEUED_STREAM} is not null and ${after} order by ${KEY}, due_at limit 1)`;
  return query<Queue>(
    db,
    sql`with recursive queue as (
      ${first(sql`true`)} union all select next.* from queue, lateral ${first(sql`(${KEY}) > (${keyOf(sql`queue`)})`)} next
    ) select * from queue where "dueAt" <= ${clock.now()}`,
  );
}

/** A queue to take from. */
export interface Source extends Queue {
  /** Only mail that was due by then. */
  dueBy: number;
  /** Only mail from these senders, by hash. */
  senders?: string[];
}

export interface Wanted<S extends Source> {
  /** In the order in which to take from them. */
  sources: readonly S[];
  limit: number;
  heldSenders: readonly string[];
  pausedTemplates: readonly string[];
  onlySmall: boolean;
  /** For a probe: mail that has just failed. It takes the mail least like that, by sender and domain. */
  unlike?: readonly string[];
}

function isWanted({ sources, heldSenders, pausedTemplates, onlySmall }: Wanted<Source>): SQL | undefined {
  const when = (needed: boolean, condition: SQL): SQL | undefined => (needed ? condition : undefined);
  const size = contentBytes(MESSAGE_ID);
  return and(
    sql`not ${WAITS_FOR_OLDER}`,
    when(pausedTemplates.length > 0, sql`not ${anyText(sql`coalesce(template, '')`, pausedTemplates)}`),
    when(heldSenders.length > 0, sql`not ${anyText(sql`coalesce(sender_hash, '')`, heldSenders)}`),
    when(
      sources.some(({ senders }) => senders),
      sql`(source.senders is null or sender_hash = any(source.senders))`,
    ),
    when(onlySmall, sql`coalesce(${size}, 0) <= ${LARGE_BYTES}`),
  );
}

function likeness(failed: readonly string[]): SQL {
  const shared = (column: SQL): SQL =>
    sql`cardinality(array_positions(array(select ${column} from deliveries failed where ${anyId(sql`id`, failed)}), deliveries.${column}))`;
  return sql`${shared(sql`sender_hash`)} + ${shared(sql`domain`)}`;
}

/**
 * Locks due mail that no other process holds. The lateral join walks the sources in order and stops at the limit, so it
 * locks no more rows than it gives; sorting the union of all sources would lock a full batch from each.
 */
export async function lockDue<S extends Source>({ db }: Context, wanted: Wanted<S>): Promise<[DeliveryRow, S][]> {
  const { sources, limit, unlike } = wanted;
  const rows = await query(
    db,
    sql`select due.*, ordinality::int from rows from (json_to_recordset(${json(sources)}) as (
        stream text, app text, canary boolean, route text, "routeProvider" text, untried boolean, "dueBy" float8, senders text[]
      )) with ordinality as source
      cross join lateral (
        select *${unlike ? sql`, ${likeness(unlike)} as likeness` : sql``} from deliveries
        where (${KEY}) = (${keyOf(sql`source`)}) and due_at <= to_timestamp("dueBy" / 1000) and ${isWanted(wanted)}
        order by ${unlike ? sql`likeness, attempt_count, due_at` : sql`due_at`} limit ${limit} for update skip locked
      ) due
      ${unlike ? sql`order by likeness, untried desc, ordinality` : sql``} limit ${limit}`,
  );
  return rows.map((row) => [readDelivery(row), sources[Number(row.ordinality) - 1] as S]);
}

/** Locks those in the company of these locked deliveries, and never waits: `busy` are the ones that another process holds. */
export async function lockCompany(
  { db }: Context,
  rows: readonly DeliveryRow[],
): Promise<{ company: DeliveryRow[]; busy: DeliveryRow[] }> {
  const condition = inCompanyOf(rows);
  if (!condition) return { company: [], busy: [] };
  const company = await db.select().from(deliveries).where(condition).for("update", { skipLocked: true });
  const ids = array(
    company.map(({ id }) => id),
    "uuid",
  );
  const busy = await db
    .select()
    .from(deliveries)
    .where(and(condition, sql`id <> all(${ids})`));
  return { company: company.sort(byId), busy };
}
