import { z } from "zod";
import { anyId } from "@/db/database";
import { messages } from "@/db/schema/messages";
import { parseAddress } from "@/lib/base/address";
import { noteInput } from "@/lib/base/parse";
import { getMessage } from "@/lib/intake/messages/get";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { lockDelivery } from "@/lib/ledger/lock";
import type { MessageView } from "@/lib/ledger/views";
import { saveRerendered } from "@/lib/ledger/write-messages";
import type { NewSuppression } from "@/lib/ledger/write-suppressions";
import { section } from "@/lib/settings/fields";
import { type Action, checkProvider, type Planned, planAction } from "./plan";
import { changedMeanwhile } from "./refusals";

async function recipientsOf(tx: Context, ids: readonly string[], note: string | undefined): Promise<NewSuppression[]> {
  const rows = await tx.db
    .select({ id: messages.id, envelope: messages.envelope })
    .from(messages)
    .where(anyId(messages.id, ids));
  return rows.flatMap(({ id, envelope }) => {
    const address = parseAddress(tx.vault.open(envelope).to);
    return address
      ? [{ address, reason: "manual", stream: null, source: "person", messageId: id, diagnostic: note }]
      : [];
  });
}

/** Writes what was planned for locked messages, with an audit row for each. */
export async function carryOut(
  tx: Context,
  planned: readonly Planned[],
  asked: Action,
  bulkActionId?: string,
): Promise<void> {
  const { action, note, provider, acceptDuplicateRisk } = asked;
  const steps = planned.map(({ step }) => step);
  await saveRerendered(
    tx,
    planned.flatMap(({ rerendered }) => rerendered ?? []),
  );
  await apply(tx, {
    steps,
    suppress:
      action === "suppress"
        ? await recipientsOf(
            tx,
            steps.map(({ before }) => before.id),
            note,
          )
        : [],
    audit: steps.map(({ before, after }) => ({
      action: `message.${action}`,
      subjectId: before.id,
      note,
      detail: {
        state: before.state,
        reason: before.reason,
        round: after.round,
        provider,
        acceptDuplicateRisk,
        bulkActionId,
      },
    })),
  });
}

async function actOn(ctx: Context, id: string, asked: Action, version: number | undefined): Promise<MessageView> {
  checkProvider(ctx, asked.provider);
  const message = await transact(ctx, async (tx) => {
    const row = await lockDelivery(tx, id);
    if (version !== undefined && version !== row.version) throw changedMeanwhile();
    const { planned, refused } = await planAction(tx, [row], asked);
    if (refused[0]) throw refused[0];
    await carryOut(tx, planned, asked);
    return getMessage(tx, id);
  });
  ctx.wake();
  return message;
}

export const closeInput = section({
  note: noteInput,
  version: z.int().optional().describe("Act only if the message still has this version."),
});

export const retryInput = section({
  ...closeInput.shape,
  provider: z.string().optional(),
  rerender: z.boolean().optional(),
  acceptDuplicateRisk: z.boolean().optional(),
});

export function retryMessage(
  ctx: Context,
  id: string,
  { rerender, version, ...asked }: z.output<typeof retryInput>,
): Promise<MessageView> {
  return actOn(ctx, id, { ...asked, action: rerender ? "rerender" : "retry" }, version);
}

export function closeMessage(
  ctx: Context,
  id: string,
  { note, version }: z.output<typeof closeInput>,
): Promise<MessageView> {
  return actOn(ctx, id, { action: "close", note }, version);
}
