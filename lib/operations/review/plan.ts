import { and, desc, eq, inArray, sql } from "drizzle-orm";
import { anyId, anyText } from "@/db/database";
import { audit } from "@/db/schema/audit";
import type { BULK_ACTIONS } from "@/db/schema/bulk";
import type { DeliveryRow } from "@/db/schema/messages";
import { verifications } from "@/db/schema/verifications";
import { isProblem, Problem } from "@/lib/base/errors";
import type { Context } from "@/lib/ledger/context";
import { hasCopies, leadIdOf, withTheirCopies } from "@/lib/ledger/copies";
import { decide } from "@/lib/ledger/rules";
import type { Rerendered } from "@/lib/ledger/write-messages";
import type { Step } from "@/lib/policy/delivery";
import type { Fact } from "@/lib/policy/transition";
import type { ReviewReason } from "@/lib/policy/vocabulary";
import { retryPlanner } from "./plan-retry";
import { explainRefusal } from "./refusals";

/** What a person asks for, on one message or on many. */
export interface Action {
  action: (typeof BULK_ACTIONS)[number];
  provider?: string;
  stream?: string;
  expiresAt?: number;
  acceptDuplicateRisk?: boolean;
  note?: string;
  /** It is about one person, and not about everyone that their mail went to. */
  withoutCopies?: boolean;
}

export interface Planned {
  step: Step<DeliveryRow>;
  rerendered?: Rerendered;
}

/** Throws the refusal, if there is one. */
export type Planner = (row: DeliveryRow) => Planned;

export interface Plan {
  /** `askedId` is the message for which each was planned: itself, or one that it is a copy of. */
  planned: (Planned & { askedId: string })[];
  /** By the message's id. */
  refused: Map<string, Problem>;
}

/** The review queue that each message was last closed from. A close overwrites the reason, but its audit row keeps it. */
async function queuesBeforeClose(
  { db }: Context,
  rows: readonly DeliveryRow[],
): Promise<Map<string | null, ReviewReason | null>> {
  const closes = await db
    .selectDistinctOn([audit.subjectId], {
      id: audit.subjectId,
      reason: sql<ReviewReason | null>`${audit.detail} ->> 'reason'`,
    })
    .from(audit)
    .where(
      and(
        anyText(
          audit.subjectId,
          rows.map(({ id }) => id),
        ),
        inArray(audit.action, ["message.close", "message.suppress"]),
        sql`${audit.detail} ->> 'state' <> 'closed'`,
      ),
    )
    .orderBy(audit.subjectId, desc(audit.id));
  return new Map(closes.map(({ id, reason }) => [id, reason]));
}

/** Keeps the mail of a verification that has ended from being brought back. */
async function unlessEnded({ db }: Context, rows: readonly DeliveryRow[], planner: Planner): Promise<Planner> {
  const owners = rows.flatMap(({ verificationId }) => verificationId ?? []);
  const found = await db
    .select({ id: verifications.id })
    .from(verifications)
    .where(and(anyId(verifications.id, owners), eq(verifications.final, true)));
  const ended = new Set<string | null>(found.map(({ id }) => id));
  return (row) => {
    if (ended.has(row.verificationId))
      throw new Problem("wrong_state", "Its verification has ended, so its link is of no use.");
    return planner(row);
  };
}

async function plannerFor(ctx: Context, rows: readonly DeliveryRow[], asked: Action): Promise<Planner> {
  const put = (row: DeliveryRow, fact: Fact): Planned => {
    const step = decide(ctx, row, fact);
    if (step.refusal) throw explainRefusal(ctx, step.refusal, row, asked.action);
    return { step };
  };
  switch (asked.action) {
    case "retry":
    case "rerender":
      return unlessEnded(ctx, rows, await retryPlanner(ctx, rows, asked));
    case "reopen": {
      const queues = await queuesBeforeClose(ctx, rows);
      return unlessEnded(ctx, rows, (row) => put(row, { kind: "reopen", was: queues.get(row.id) ?? undefined }));
    }
    case "mark_sent":
      return (row) => put(row, { kind: "mark_sent" });
    case "close":
      return (row) => put(row, { kind: "close" });
    case "suppress":
      // An address can be suppressed whether or not its message is still open.
      return (row) => ({ step: decide(ctx, row, { kind: "close" }) });
  }
}

/**
 * The deliveries that an action on this one takes: the lead of its group first. An action on a message also takes its
 * copies, but never one that was sent: that needs a retry of the copy itself.
 */
function targetsOf(
  row: DeliveryRow,
  everyone: readonly DeliveryRow[],
  { action, withoutCopies }: Action,
): DeliveryRow[] {
  if (!hasCopies(row) || action === "suppress") return [row];
  const own = everyone.find(({ id }) => id === leadIdOf(row)) ?? row;
  const isOpenCopy = (one: DeliveryRow): boolean =>
    !withoutCopies &&
    one.copyOf === row.id &&
    one.leadId === null &&
    one.state !== "accepted" &&
    one.state !== "delivered";
  return [own, ...everyone.filter((one) => one !== own && isOpenCopy(one))];
}

/** Decides an action for each message and writes nothing, so that an offer, a preview and the action itself agree. */
export async function planAction(ctx: Context, rows: readonly DeliveryRow[], asked: Action): Promise<Plan> {
  const everyone = await withTheirCopies(ctx, rows);
  const planOne = await plannerFor(ctx, [...rows.filter((row) => !hasCopies(row)), ...everyone], asked);
  const tryOne = (target: DeliveryRow): Planned | Problem => {
    try {
      return planOne(target);
    } catch (error) {
      if (isProblem(error)) return error;
      throw error;
    }
  };
  const plan: Plan = { planned: [], refused: new Map() };
  for (const row of rows) {
    const results = targetsOf(row, everyone, asked).map(tryOne);
    const planned = results.filter((result): result is Planned => !isProblem(result));
    plan.planned.push(...planned.map((one) => ({ ...one, askedId: row.id })));
    // Where a copy is what failed, its refusal says more than "this one has been sent".
    const [refusal] = (row.evidence && row.reason === null ? results.toReversed() : results).filter(isProblem);
    if (refusal && planned.length === 0) plan.refused.set(row.id, refusal);
  }
  return plan;
}
