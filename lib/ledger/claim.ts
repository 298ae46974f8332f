import { and, type SQL, sql } from "drizzle-orm";
import { asBuffer } from "@/db/columns";
import { anyId, array, at, flattened, hotQuery, json } from "@/db/database";
import { rowReader } from "@/db/rows";
import { type DeliveryRow, deliveries, QUEUED_LANE } from "@/db/schema/messages";
import type { ProbeCause } from "@/lib/policy/pacing";
import type { RouteReason } from "@/lib/policy/vocabulary";
import type { Context } from "./context";
import { isNotAllowed } from "./guard";
import { type Leased, leasedColumns, readLeased } from "./lease";
import { keyWindowMs } from "./rules";
import { isSuppressed, mailingIn } from "./suppressed";

/** Content above this is read when it is sent, not by the claim, and counts against `Room.bytes`. */
export const LARGE_BYTES = 256 * 1024;

/** A queue to take from: a lane's due retries, or its untried mail. */
export interface Source {
  lane: string;
  untried: boolean;
  /** Only mail from these senders, by hash. */
  senders?: string[];
  /** It may use the slots that are kept for the first priority. */
  urgent: boolean;
  reason: RouteReason;
  leaseMs: number;
  canaryLeaseMs: number;
}

/** What one claim may take. */
export interface Room {
  slots: number;
  /** The part of `slots` that any mail may use. */
  ordinarySlots: number;
  /** For large mail. The last one may overrun it, so that none is too large ever to go. */
  bytes: number;
}

export interface ClaimRequest {
  provider: string;
  sources: readonly Source[];
  room: Room;
  probing: ProbeCause | null;
  /** For a probe: messages that have just failed. It takes the one least like them, by sender and domain. */
  unlike?: readonly string[];
  heldSenders: readonly string[];
  pausedTemplates: readonly string[];
  now: number;
}

/** A message whose attempt is stored and leased. */
export interface Claimed {
  delivery: Leased;
  /** For mail with copies: the whole row, from which an address that is refused alone goes its own way. */
  lead?: DeliveryRow;
  provider: string;
  probing: ProbeCause | null;
  startedAt: number;
  /** Null for large mail, and for content that is missing. */
  sealedContent: Buffer | null;
  /** The size of large mail, and 0 for the rest. */
  largeBytes: number;
  urgent: boolean;
  /** What the claim overwrote, for `unclaim` alone to read. */
  place: string;
}

export interface Claim {
  claimed: Claimed[];
  /** Due, but failing a check that comes before every attempt. `transition` says what becomes of them. */
  withheld: string[];
  /** More may be due than there was room for. */
  more: boolean;
}

const readDelivery = rowReader(deliveries);

/** Large content must not leave this subquery: Postgres would read all of it, for each row that the claim looks at. */
const fromContent = (value: SQL): SQL =>
  flattened(sql`(select ${value} from contents where contents.id = coalesce(waiting.copy_of, waiting.id))`);
const SIZE = fromContent(sql`octet_length(sealed)`);
const SMALL_CONTENT = fromContent(sql`case when octet_length(sealed) <= ${LARGE_BYTES} then sealed end`);

const SUPPRESSED = {
  waiting: flattened(isSuppressed(mailingIn("waiting"))),
  follower: flattened(isSuppressed(mailingIn("follower"))),
};

/** Whether a row of `deliveries` under this name has an address that must be left out. */
const isBarred = (ctx: Context, alias: keyof typeof SUPPRESSED): SQL =>
  sql`(${SUPPRESSED[alias]} or ${isNotAllowed(ctx, alias)})`;

/** Conditions that most claims do without. */
function exclusions(
  { settings }: Context,
  { sources, room, heldSenders, pausedTemplates }: ClaimRequest,
): SQL | undefined {
  const when = (needed: boolean, condition: SQL): SQL | undefined => (needed ? condition : undefined);
  return and(
    when(pausedTemplates.length > 0, sql`coalesce(template, '') <> all(${array(pausedTemplates, "text")})`),
    when(heldSenders.length > 0, sql`coalesce(sender_hash, '') <> all(${array(heldSenders, "text")})`),
    when(
      sources.some(({ senders }) => senders),
      sql`(source.senders is null or sender_hash = any(source.senders))`,
    ),
    when(settings.recipients !== undefined, sql`domain is not null`),
    when(room.bytes <= 0, sql`coalesce(${SIZE}, 0) <= ${LARGE_BYTES}`),
  );
}

function likeness(failed: readonly string[]): SQL {
  const shared = (column: SQL): SQL =>
    sql`cardinality(array_positions(array(select ${column} from deliveries where ${anyId(sql`id`, failed)}), waiting.${column}))`;
  return sql`${shared(sql`sender_hash`)} + ${shared(sql`domain`)}`;
}

/**
 * Leases due messages and stores their attempts, in one statement.
 *
 * The lateral join walks the sources in order and stops at the limit, so it locks no more rows than it takes; sorting
 * the union of all sources would lock a full batch from each. `due` is a CTE because the planner may run a LIMIT
 * subquery more than once, and the array of ids keeps the update on the primary key however stale the statistics are.
 */
export async function claimDue(ctx: Context, request: ClaimRequest): Promise<Claim> {
  const { provider, sources, room, probing, unlike = [] } = request;
  const now = at(request.now);
  const rows = await hotQuery(
    ctx.db,
    sql`with due as materialized (
          select waiting.*, urgent, source.reason, case when waiting.canary then "canaryLeaseMs" else "leaseMs" end as lease_ms,
            case when sealed is null then coalesce(${SIZE}, 0) else 0 end as large_bytes
          from rows from (json_to_recordset(${json(sources)}) as
            (lane text, untried boolean, senders text[], urgent boolean, reason text, "leaseMs" float8, "canaryLeaseMs" float8)
          ) with ordinality as source
          cross join lateral (
            select id, copy_of, canary, ${SMALL_CONTENT} as sealed, ${probing ? sql`${likeness(unlike)} as likeness,` : sql``}
              concat(due_at, ',', changed_at, ',', round_started_at, ',', provider, ',', strikes) as place,
              expires_at <= ${now}
              or (in_doubt and not may_repeat and round_started_at <= ${at(request.now - keyWindowMs(ctx, provider))})
              or ${isBarred(ctx, "waiting")} or kind is not null and coalesce((
                select true from deliveries follower where follower.lead_id = waiting.id and ${isBarred(ctx, "follower")} limit 1
              ), false) as withheld
            from deliveries waiting
            where ${QUEUED_LANE} = source.lane and (attempt_count = 0) = source.untried and due_at <= ${now}
              and ${exclusions(ctx, request) ?? sql`true`}
            order by ${probing ? sql`likeness, attempt_count, due_at` : sql`due_at`}
            limit case when urgent then ${room.slots}::int else ${room.ordinarySlots}::int end for update skip locked
          ) as waiting
          ${probing ? sql`order by likeness, untried desc, ordinality` : sql``}
          limit ${room.slots}
        ), fitted as (
          select *, not withheld and (urgent or count(*) over so_far <= ${room.ordinarySlots})
            and (large_bytes = 0 or sum(large_bytes) over so_far - large_bytes < ${room.bytes}) as taken
          from due window so_far as (rows unbounded preceding)
        ), leased as (
          update deliveries set
            state = 'sending', version = version + 1, changed_at = ${now}, attempt_count = attempt_count + 1,
            due_at = ${now} + fitted.lease_ms * interval '1 millisecond',
            round_started_at = coalesce(round_started_at, ${now}),
            strikes = case when provider = ${provider} then strikes else 0 end, provider = ${provider}
          from fitted
          where deliveries.id = fitted.id and deliveries.id = any(array(select id from fitted where taken))
          returning deliveries.*, fitted.reason as route_reason
        ), attempted as (
          insert into attempts (message_id, number, round, provider, route_reason, probing, started_at)
          select id, attempt_count, round, provider,
            case when ${probing}::text is not null then 'probe' when in_doubt and not may_repeat then 'in_doubt' else route_reason end,
            ${probing}::text, ${now}
          from leased
        )
        select fitted.id as due_id, withheld, urgent, place, large_bytes, case when taken then sealed end as sealed,
          ${leasedColumns("leased")}, case when kind is not null then to_json(leased)::text end as lead
        from fitted left join leased on leased.id = fitted.id`,
  );
  return {
    more: rows.length >= Math.max(1, room.ordinarySlots),
    withheld: rows.filter(({ withheld }) => withheld).map((row) => String(row.due_id)),
    claimed: rows
      .filter(({ id }) => id !== null)
      .map((row) => ({
        delivery: readLeased(row),
        lead: row.lead === null ? undefined : readDelivery(JSON.parse(String(row.lead))),
        provider,
        probing,
        startedAt: request.now,
        sealedContent: row.sealed === null ? null : asBuffer(row.sealed as Uint8Array),
        largeBytes: Number(row.large_bytes),
        urgent: Boolean(row.urgent),
        place: String(row.place),
      })),
  };
}
