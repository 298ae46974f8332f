import { z } from "zod";
import { anyId } from "@/db/database";
import { messages } from "@/db/schema/messages";
import { parseAddress } from "@/lib/base/address";
import { iso } from "@/lib/base/clock";
import { isProblem, Problem } from "@/lib/base/errors";
import { noteInput, timeInput } from "@/lib/base/parse";
import { getMessage } from "@/lib/intake/messages/get";
import { checkVersion } from "@/lib/intake/verifications/version";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { advance } from "@/lib/ledger/deliveries/advance";
import { lockDelivery, lockVerification } from "@/lib/ledger/deliveries/lock";
import { changedSince, deedsSince } from "@/lib/ledger/messages/changed-since";
import type { MessageView } from "@/lib/ledger/messages/views";
import { saveRerendered } from "@/lib/ledger/messages/write-messages";
import type { NewSuppression } from "@/lib/ledger/suppressions/write-suppressions";
import { section } from "@/lib/settings/fields";
import type { Action, Planned } from "./action";
import type { Plan } from "./plan";
import { planEach } from "./plan";
import { checkChoices } from "./plan-retry";
import { standingOf } from "./refusals";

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

/** Writes what was planned for locked addresses, with an audit row for each. */
export async function carryOut(
  tx: Context,
  planned: readonly Planned[],
  asked: Action,
  bulkActionId?: string,
): Promise<void> {
  const { action, note, provider, stream, expiresAt, sendNow, acceptDuplicateRisk } = asked;
  const steps = planned.map(({ step }) => step);
  const every = [...planned.flatMap(({ alongside = [] }) => alongside), ...steps];
  await saveRerendered(
    tx,
    planned.flatMap(({ rerendered }) => rerendered ?? []),
  );
  await apply(tx, {
    steps: [...new Map(every.map((step) => [step.before.id, step])).values()],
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
        version: before.version,
        state: before.state,
        reason: before.reason,
        round: after.round,
        provider,
        stream,
        expiresAt: expiresAt && iso(expiresAt),
        sendNow,
        acceptDuplicateRisk,
        bulkActionId,
      },
    })),
  });
}

/** The same for an action on many, which leaves nothing that is superseded for a person to try again. */
export async function carryOutAll(
  tx: Context,
  { planned, refused }: Plan,
  asked: Action,
  bulkActionId?: string,
): Promise<void> {
  await carryOut(tx, planned, asked, bulkActionId);
  const superseded = [...refused].flatMap(([id, { code }]) => (code === "superseded" ? id : []));
  await advance(tx, superseded, () => ({ kind: "supersede" }));
}

type Seen = Pick<z.output<typeof actionInput>, "version" | "verificationVersion">;

async function actOn(
  ctx: Context,
  id: string,
  { version, verificationVersion, ...asked }: Action & Seen,
): Promise<MessageView> {
  checkChoices(ctx, asked);
  const message = await transact(ctx, async (tx) => {
    const row = await lockDelivery(tx, id);
    if (row.verificationId && verificationVersion !== undefined)
      await checkVersion(tx, await lockVerification(tx, row.verificationId), verificationVersion);
    if (version !== undefined && version !== row.version) {
      const resent = row.verificationId ? " A new link or code may have been sent." : "";
      throw await changedSince(tx, row.id, version, `${standingOf(row)}.${resent}`);
    }
    const [planned = []] = await planEach(tx, [row], asked);
    if (!isProblem(planned)) return carryOut(tx, planned, asked).then(() => getMessage(tx, id));
    if (planned.code !== "wrong_state") throw planned;
    const deeds = await deedsSince(tx, row.id, row.version - 1);
    throw new Problem(planned.code, [...deeds, planned.message].join(" "), planned.details);
  });
  ctx.wake();
  return message;
}

export const withoutCopies = z.boolean().optional().describe("Take only a message's first recipient.");

export const actionInput = section({
  note: noteInput,
  version: z.int().optional().describe("Act only if the message still has this version."),
  verificationVersion: z.int().optional().describe("Act only if its verification still has this version."),
  withoutCopies,
});

export const retryChoices = {
  provider: z.string().optional().describe("Send through this provider."),
  stream: z.string().optional().describe("Move it to this stream. Never into or out of `verification`."),
  expiresAt: timeInput.optional().describe("A new expiry for a notice. A link keeps its own."),
  sendNow: z.boolean().optional().describe("Send scheduled mail before its `sendAt`."),
  acceptDuplicateRisk: z.boolean().optional().describe("Send even if the recipient may get a second copy."),
};

export const retryInput = section({
  ...actionInput.shape,
  ...retryChoices,
  rerender: z.boolean().optional().describe("Render it again first, with today's template and sender."),
});

export function retryMessage(
  ctx: Context,
  id: string,
  { rerender, ...asked }: z.output<typeof retryInput>,
): Promise<MessageView> {
  return actOn(ctx, id, { ...asked, action: rerender ? "rerender" : "retry" });
}

const verb =
  (action: Action["action"]) =>
  (ctx: Context, id: string, asked: z.output<typeof actionInput>): Promise<MessageView> =>
    actOn(ctx, id, { ...asked, action });

export const closeMessage = verb("close");
export const reopenMessage = verb("reopen");
export const markSent = verb("mark_sent");
