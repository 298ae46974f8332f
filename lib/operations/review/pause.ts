import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { PAUSE_KINDS, type PauseRow, pauses } from "@/db/schema/engine";
import { Problem } from "@/lib/base/errors";
import { didYouMean } from "@/lib/base/nearest";
import { storableBody } from "@/lib/base/redact";
import { templateNames } from "@/lib/intake/templates/library";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { lockPace, savePace } from "@/lib/ledger/providers/holds-and-pauses";
import { probeSendersAt } from "@/lib/ledger/providers/sender-holds";

export type Pausable = Pick<PauseRow, "kind" | "name">;

export const pauseView = z.object({ kind: z.enum(PAUSE_KINDS), name: z.string(), paused: z.boolean() });
export type PauseView = z.output<typeof pauseView>;

function checkExists({ settings }: Context, { kind, name }: Pausable): void {
  const names = kind === "template" ? templateNames(settings) : Object.keys(settings[`${kind}s`]);
  if (!names.includes(name))
    throw new Problem("not_found", `There is no ${kind} of that name. ${didYouMean(name, names)}`);
}

/** Its mail waits, or at a provider fails over. Requests in flight finish. */
export async function pause(ctx: Context, target: Pausable, note: string | undefined): Promise<PauseView> {
  checkExists(ctx, target);
  await transact(ctx, async (tx) => {
    const row = {
      ...target,
      createdAt: tx.clock.now(),
      actorName: tx.actor.name,
      note: note ? storableBody(note) : null,
    };
    const added = await tx.db.insert(pauses).values(row).onConflictDoNothing().returning();
    await apply(tx, { audit: added.map(() => ({ action: `${target.kind}.pause`, subjectId: target.name, note })) });
  });
  ctx.wake();
  return { ...target, paused: true };
}

export async function resume(ctx: Context, target: Pausable, note: string | undefined): Promise<PauseView> {
  await transact(ctx, async (tx) => {
    const removed = await tx.db
      .delete(pauses)
      .where(and(eq(pauses.kind, target.kind), eq(pauses.name, target.name.replaceAll("\0", ""))))
      .returning();
    // What was paused can be resumed even after it has left the settings.
    if (removed.length === 0) checkExists(tx, target);
    await apply(tx, { audit: removed.map(() => ({ action: `${target.kind}.resume`, subjectId: target.name, note })) });
  });
  ctx.wake();
  return { ...target, paused: false };
}

/** Lets the next waiting message test a held or throttled provider, or its held senders, now. */
export async function probeNow(ctx: Context, provider: string): Promise<{ probing: boolean }> {
  checkExists(ctx, { kind: "provider", name: provider });
  const probing = await transact(ctx, async (tx) => {
    const pace = await lockPace(tx, provider);
    const now = tx.clock.now();
    const holdsSenders = await probeSendersAt(tx, now, provider);
    if (!pace.hold && pace.pausedUntil <= now && !holdsSenders) return false;
    await savePace(tx, provider, { ...pace, probeAt: now });
    await apply(tx, { audit: [{ action: "provider.probe", subjectId: provider }] });
    return true;
  });
  ctx.wake();
  return { probing };
}
