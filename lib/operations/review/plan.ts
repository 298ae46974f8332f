import { and, inArray } from "drizzle-orm";
import { anyId } from "@/db/database";
import type { BULK_ACTIONS } from "@/db/schema/bulk";
import { contents, type DeliveryRow } from "@/db/schema/messages";
import { verifications } from "@/db/schema/verifications";
import { isProblem, Problem } from "@/lib/base/errors";
import { didYouMean } from "@/lib/base/nearest";
import { checkCarried } from "@/lib/intake/messages/compose";
import { rerender } from "@/lib/intake/messages/rerender";
import { templateLibrary } from "@/lib/intake/templates/library";
import type { Content } from "@/lib/ledger/content";
import type { Context } from "@/lib/ledger/context";
import { decide } from "@/lib/ledger/rules";
import { suppressedAmong } from "@/lib/ledger/suppressed";
import type { Rerendered } from "@/lib/ledger/write-messages";
import type { Step } from "@/lib/policy/delivery";
import { explainRefusal } from "./refusals";

/** What a person asks for, on one message or on many. */
export interface Action {
  action: (typeof BULK_ACTIONS)[number];
  provider?: string;
  acceptDuplicateRisk?: boolean;
  note?: string;
}

export interface Planned {
  step: Step<DeliveryRow>;
  rerendered?: Rerendered;
}

export interface Plan {
  planned: Planned[];
  refused: Problem[];
}

export function checkProvider({ providers }: Context, provider: string | undefined): void {
  if (provider === undefined || providers.has(provider)) return;
  throw new Problem(
    "invalid_field",
    `provider must be one that the settings name. ${didYouMean(provider, [...providers.keys()])}`,
    { field: "provider" },
  );
}

async function retryPlanner(
  ctx: Context,
  rows: readonly DeliveryRow[],
  asked: Action,
): Promise<(row: DeliveryRow) => Planned> {
  const ids = rows.map(({ id }) => id);
  const renews = asked.action === "rerender";
  const opens = renews || asked.provider !== undefined;
  const suppressed = await suppressedAmong(ctx, ids);
  const stored = await ctx.db
    .select({ id: contents.id, ...(opens && { sealed: contents.sealed }) })
    .from(contents)
    .where(anyId(contents.id, ids));
  const sealedById = new Map(stored.map(({ id, sealed }) => [id, sealed]));
  const owners = rows.flatMap(({ verificationId }) => verificationId ?? []);
  const ended = await ctx.db
    .select({ id: verifications.id })
    .from(verifications)
    .where(and(anyId(verifications.id, owners), inArray(verifications.final, [true])));
  if (renews) templateLibrary(ctx.settings, { fresh: true });

  return (row) => {
    const { provider, acceptDuplicateRisk } = asked;
    if (ended.some(({ id }) => id === row.verificationId))
      throw new Problem("wrong_state", "Its verification has ended, so its link is of no use.");
    const step = decide(ctx, row, {
      kind: "retry",
      suppressed: suppressed.has(row.id),
      provider,
      acceptDuplicateRisk,
      rerender: renews,
    });
    if (step.refusal !== "wrong_state" && !sealedById.has(row.id)) {
      throw new Problem(
        "content_removed",
        "Retention has removed this message's content. Have the app send a new one.",
      );
    }
    if (step.refusal) throw explainRefusal(step.refusal, row, renews);
    const sealed = sealedById.get(row.id);
    const content = sealed && ctx.vault.open<Content>(sealed);
    if (content && provider) checkCarried(ctx, content.mail, [provider]);
    return { step, rerendered: content && renews ? rerender(ctx, row, content) : undefined };
  };
}

function closePlanner(ctx: Context, { action }: Action): (row: DeliveryRow) => Planned {
  return (row) => {
    const step = decide(ctx, row, { kind: "close" });
    // An address can be suppressed whether or not its message is still open.
    if (step.refusal && action !== "suppress") throw explainRefusal(step.refusal, row);
    return { step };
  };
}

/** Decides an action for each message and writes nothing, so that a preview and the action itself agree. */
export async function planAction(ctx: Context, rows: readonly DeliveryRow[], asked: Action): Promise<Plan> {
  const planOne =
    asked.action === "retry" || asked.action === "rerender"
      ? await retryPlanner(ctx, rows, asked)
      : closePlanner(ctx, asked);
  const plan: Plan = { planned: [], refused: [] };
  for (const row of rows) {
    try {
      plan.planned.push(planOne(row));
    } catch (error) {
      if (!isProblem(error)) throw error;
      plan.refused.push(error);
    }
  }
  return plan;
}
