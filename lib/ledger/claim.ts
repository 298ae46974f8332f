import { and, eq, sql } from "drizzle-orm";
import { asBuffer } from "@/db/columns";
import { array, at, json, query } from "@/db/database";
import { rowReader } from "@/db/rows";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import type { ProbeCause } from "@/lib/policy/pacing";
import type { RouteReason } from "@/lib/policy/vocabulary";
import type { Context } from "./context";
import { keyWindowMs } from "./rules";
import { isSuppressed } from "./suppressed";

/** A queue to take from: a lane's due retries, or its untried mail. */
export interface Source {
  lane: string;
  untried: boolean;
  reason: RouteReason;
  leaseMs: number;
  canaryLeaseMs: number;
}

export interface ClaimRequest {
  provider: string;
  sources: readonly Source[];
  limit: number;
  probing: ProbeCause | null;
  pausedTemplates: readonly string[];
  now: number;
}

/** A message whose attempt is stored and leased. */
export interface Claimed {
  delivery: DeliveryRow;
  provider: string;
  probing: ProbeCause | null;
  startedAt: number;
  sealedContent: Buffer;
}

export interface Claim {
  claimed: Claimed[];
  /** Due, but failing a check that comes before every attempt. `transition` says what becomes of them. */
  withheld: string[];
}

const readDelivery = rowReader(deliveries);

/**
 * Leases due messages and stores their attempts, in one statement.
 *
 * The lateral join walks the sources in order and stops at the limit, so it locks no more rows than it takes; sorting
 * the union of all sources would lock a full batch from each. `due` is a CTE because the planner may run a LIMIT
 * subquery more than once, and the array of ids keeps the update on the primary key however stale the statistics are.
 */
export async function claimDue(ctx: Context, request: ClaimRequest): Promise<Claim> {
  const { provider, sources, limit, probing, pausedTemplates } = request;
  const now = at(request.now);
  const leastTried = probing !== null && sources.every(({ untried }) => !untried);
  const rows = await query(
    ctx.db,
    sql`with due as materialized (
          select picked.*, source.reason, case when picked.canary then "canaryLeaseMs" else "leaseMs" end as lease_ms
          from json_to_recordset(${json(sources)}) as source(lane text, untried boolean, reason text, "leaseMs" float8, "canaryLeaseMs" float8)
          cross join lateral (
            select id, canary,
              expires_at <= ${now}
              or (in_doubt and not may_repeat and round_started_at <= ${at(request.now - keyWindowMs(ctx, provider))})
              or ${isSuppressed(sql`waiting.address_hash`, sql`waiting.stream`)} as withheld
            from deliveries waiting
            where state = 'pending_delivery' and lane = source.lane and (attempt_count = 0) = source.untried and due_at <= ${now}
              ${pausedTemplates.length > 0 ? sql`and coalesce(template, '') <> all(${array(pausedTemplates, "text")})` : sql``}
            order by ${leastTried ? sql`attempt_count, due_at` : sql`due_at`}
            limit ${limit} for update skip locked
          ) as picked
          limit ${limit}
        ), leased as (
          update deliveries set
            state = 'sending', version = version + 1, changed_at = ${now}, attempt_count = attempt_count + 1,
            due_at = ${now} + due.lease_ms * interval '1 millisecond',
            round_started_at = coalesce(round_started_at, ${now}),
            strikes = case when provider = ${provider} then strikes else 0 end, provider = ${provider}
          from due
          where deliveries.id = due.id and deliveries.id = any(array(select id from due where not withheld))
          returning deliveries.*, due.reason as route_reason
        ), attempted as (
          insert into attempts (message_id, number, round, provider, route_reason, probing, started_at)
          select id, attempt_count, round, provider,
            case when ${probing}::text is not null then 'probe' when in_doubt and not may_repeat then 'in_doubt' else route_reason end,
            ${probing}::text, ${now}
          from leased
        )
        select due.id as due_id, leased.*, (select sealed from contents where contents.id = leased.id) as sealed
        from due left join leased on leased.id = due.id`,
  );
  return {
    withheld: rows.filter(({ id }) => id === null).map((row) => String(row.due_id)),
    claimed: rows
      .filter(({ id }) => id !== null)
      .map((row) => ({
        delivery: readDelivery(row),
        provider,
        probing,
        startedAt: request.now,
        sealedContent: asBuffer((row.sealed as Uint8Array | null) ?? new Uint8Array()),
      })),
  };
}

/** False if the attempt has lost its lease. */
export async function renewLease(
  { db, clock }: Context,
  { id, attemptCount }: DeliveryRow,
  ms: number,
): Promise<boolean> {
  const renewed = await db
    .update(deliveries)
    .set({ dueAt: clock.now() + ms })
    .where(and(eq(deliveries.id, id), eq(deliveries.state, "sending"), eq(deliveries.attemptCount, attemptCount)))
    .returning({ id: deliveries.id });
  return renewed.length > 0;
}
