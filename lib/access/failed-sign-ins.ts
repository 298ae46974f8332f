import { and, eq, gte, isNull } from "drizzle-orm";
import { users } from "@/db/schema/access";
import { audit } from "@/db/schema/audit";
import { MINUTE } from "@/lib/base/clock";
import { firstIdAt } from "@/lib/base/ids";
import type { Actor } from "@/lib/ledger/actor";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";

const STRANGER: Actor = { kind: "system", id: "stranger", name: "Someone not signed in", permissions: [] };

const FAILED = "user.sign_in_failed";

/** Anyone can fail under any number of made-up addresses, so those failures share one row a minute. */
async function recordUnknown(tx: Context, way: string): Promise<void> {
  const lately = and(
    gte(audit.id, firstIdAt(tx.clock.now() - MINUTE)),
    eq(audit.action, FAILED),
    isNull(audit.subjectId),
  );
  if ((await tx.db.$count(audit, lately)) === 0)
    await apply(tx, { audit: [{ action: FAILED, detail: { with: way } }] });
}

/** What was typed is never recorded: people type passwords into the address field. */
export function recordWrongPassword(ctx: Context, login: string, locksOut: boolean): Promise<void> {
  return transact({ ...ctx, actor: ctx.actor.kind === "user" ? ctx.actor : STRANGER }, async (tx) => {
    const [user] = await tx.db.select().from(users).where(eq(users.email, login));
    if (!user) return recordUnknown(tx, "an unknown address");
    const actions = locksOut ? [FAILED, "user.lock_out"] : [FAILED];
    await apply(tx, { audit: actions.map((action) => ({ action, subjectId: user.id, detail: { name: user.name } })) });
  });
}

export const recordRefusedSignOn = (ctx: Context): Promise<void> =>
  transact({ ...ctx, actor: STRANGER }, (tx) => recordUnknown(tx, "single sign-on"));
