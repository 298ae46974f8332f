import { and, desc, eq, inArray, sql } from "drizzle-orm";
import { anyId, anyText } from "@/db/database";
import { audit } from "@/db/schema/audit";
import type { DeliveryRow } from "@/db/schema/messages";
import { type LinkRow, links, type VerificationRow, verifications } from "@/db/schema/verifications";
import { isProblem, Problem } from "@/lib/base/errors";
import { replacedAmong } from "@/lib/intake/messages/keys";
import { lockOn } from "@/lib/intake/verifications/code-lock";
import type { Context } from "@/lib/ledger/context";
import { readBars } from "@/lib/ledger/deliveries/bars";
import { decide } from "@/lib/ledger/deliveries/rules";
import { withCompany } from "@/lib/ledger/messages/copies";
import { inOneItem, messageIdOf } from "@/lib/policy/request";
import type { Fact } from "@/lib/policy/transition";
import type { MessageReason } from "@/lib/policy/vocabulary";
import type { Action, Planned, Planner } from "./action";
import { addressesNamedBy, hasFailed } from "./action";
import { retryPlanner } from "./plan-retry";
import { explainRefusal } from "./refusals";

export interface Plan {
  planned: Planned[];
  /** By the address's id. */
  refused: Map<string, Problem>;
}

/** The reason that each delivery had when it was last closed. A close overwrites the reason, but its audit row keeps it. */
async function reasonsBeforeClose(
  { db }: Context,
  rows: readonly DeliveryRow[],
): Promise<Map<string | null, MessageReason | null>> {
  const closes = await db
    .selectDistinctOn([audit.subjectId], {
      id: audit.subjectId,
      reason: sql<MessageReason | null>`${audit.detail} ->> 'reason'`,
    })
    .from(audit)
    .where(
      and(
        anyText(
          audit.subjectId,
          rows.map(({ id }) => id),
        ),
        inArray(audit.action, ["message.close", "message.suppress", "message.lapse"]),
        sql`${audit.detail} ->> 'state' <> 'closed'`,
      ),
    )
    .orderBy(audit.subjectId, desc(audit.id));
  return new Map(closes.map(({ id, reason }) => [id, reason]));
}

async function whyUseless(ctx: Context, link: LinkRow, verification: VerificationRow): Promise<string | null> {
  if (verification.final) return "Its verification has ended, so its link is of no use.";
  if (link.codeHash && link.messageId !== verification.messageId) return "A newer code has replaced this one.";
  return (await lockOn(ctx, link)) && "Too many wrong tries have locked this code.";
}

/** Keeps a verification's mail from being brought back when what it carries can prove nothing. */
async function unlessUseless(ctx: Context, rows: readonly DeliveryRow[], planner: Planner): Promise<Planner> {
  const ids = rows.flatMap(({ id, verificationId }) => (verificationId ? id : []));
  const found = await ctx.db
    .select({ link: links, verification: verifications })
    .from(links)
    .innerJoin(verifications, eq(verifications.id, links.verificationId))
    .where(anyId(links.messageId, ids));
  const refusals = new Map<string, string | null>();
  for (const { link, verification } of found) refusals.set(link.messageId, await whyUseless(ctx, link, verification));
  return (row, together) => {
    const why = refusals.get(row.id);
    if (why) throw new Problem("wrong_state", why);
    return planner(row, together);
  };
}

async function plannerFor(
  ctx: Context,
  rows: readonly DeliveryRow[],
  company: readonly DeliveryRow[],
  asked: Action,
): Promise<Planner> {
  const put = (row: DeliveryRow, fact: Fact): Planned => {
    const step = decide(ctx, row, fact);
    if (step.refusal) throw explainRefusal(ctx, step.refusal, row, asked.action);
    return { step };
  };
  switch (asked.action) {
    case "retry":
    case "rerender":
      return unlessUseless(ctx, rows, await retryPlanner(ctx, rows, company, asked));
    case "reopen": {
      const reasons = await reasonsBeforeClose(ctx, rows);
      const bars = await readBars(
        ctx,
        rows.map(({ id }) => id),
      );
      const replaced = await replacedAmong(ctx, rows.map(messageIdOf));
      return unlessUseless(ctx, rows, (row) => {
        if (replaced.has(messageIdOf(row)))
          throw new Problem("wrong_state", "It was cancelled, and the app has sent another message under its key.");
        return put(row, { kind: "reopen", was: reasons.get(row.id) ?? null, ...bars.get(row.id) });
      });
    }
    case "mark_sent":
      // If the provider took the mail for one address, it took it for all who were in it.
      return (row) => ({
        ...put(row, { kind: "mark_sent" }),
        alongside: company.filter((one) => inOneItem(one, row)).map((one) => decide(ctx, one, { kind: "mark_sent" })),
      });
    case "close":
      return (row) => put(row, { kind: "close" });
    case "suppress":
      // An address can be suppressed whether or not its mail is still open.
      return (row) => ({
        step: row.state === "undeliverable" ? { before: row, after: row } : decide(ctx, row, { kind: "close" }),
      });
  }
}

/**
 * Gives a way to decide an action for some of these addresses together. It writes nothing, so that an offer, a preview
 * and the action itself agree.
 */
export async function preparePlans(
  ctx: Context,
  rows: readonly DeliveryRow[],
  asked: Action,
): Promise<(taken: readonly DeliveryRow[]) => Plan> {
  const planOne = await plannerFor(ctx, rows, await withCompany(ctx, rows), asked);
  return (taken) => {
    const plan: Plan = { planned: [], refused: new Map() };
    const together = new Set(taken.map(({ id }) => id));
    for (const row of taken) {
      try {
        plan.planned.push(planOne(row, together));
      } catch (error) {
        if (!isProblem(error)) throw error;
        plan.refused.set(row.id, error);
      }
    }
    return plan;
  };
}

export const planAction = async (ctx: Context, rows: readonly DeliveryRow[], asked: Action): Promise<Plan> =>
  (await preparePlans(ctx, rows, asked))(rows);

/** For an action on each of these ids by itself: what it would do, or why it would do nothing. */
export async function planEach(
  ctx: Context,
  rows: readonly DeliveryRow[],
  asked: Action,
): Promise<(Planned[] | Problem)[]> {
  const company = await withCompany(ctx, rows);
  const named = rows.map((row) => addressesNamedBy(row, company, asked));
  const planFor = await preparePlans(ctx, named.flat(), asked);
  return named.map((addresses) => {
    const { planned, refused } = planFor(addresses);
    // A refusal that a field would lift says the most, and then one about an address that failed.
    const refusals = [...addresses.filter(hasFailed), ...addresses].flatMap(({ id }) => refused.get(id) ?? []);
    const refusal = refusals.find(({ details }) => details.field) ?? refusals[0];
    return planned.length === 0 && refusal ? refusal : planned;
  });
}
