import { and, desc, notLike } from "drizzle-orm";
import { z } from "zod";
import { anyText } from "@/db/database";
import { audit } from "@/db/schema/audit";
import { iso } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { readMethod, readNote } from "@/lib/ledger/write-audit";

export const actionView = z
  .object({
    id: z.uuid(),
    action: z.string(),
    method: z.literal("code").optional().describe("For a resend of a code."),
    actorName: z.string(),
    note: z.string().nullable(),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: "Action" });
export type ActionView = z.output<typeof actionView>;

const MOST_ACTIONS = 100;

/** What people did to these records, the newest first. */
export async function readActions(ctx: Context, subjectIds: readonly string[]): Promise<ActionView[]> {
  const rows = await ctx.db
    .select()
    .from(audit)
    // Reading its mail changes nothing, and is left to the audit log.
    .where(and(anyText(audit.subjectId, subjectIds), notLike(audit.action, "mail.%")))
    .orderBy(desc(audit.id))
    .limit(MOST_ACTIONS);
  return rows.map((row) => {
    const { id, action, actorName, createdAt } = row;
    return { id, action, method: readMethod(row), actorName, note: readNote(ctx, row), createdAt: iso(createdAt) };
  });
}
