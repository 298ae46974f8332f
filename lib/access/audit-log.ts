import { and, desc, eq, gte, lt, sql } from "drizzle-orm";
import { z } from "zod";
import { audit } from "@/db/schema/audit";
import { iso } from "@/lib/base/clock";
import { firstIdAt } from "@/lib/base/ids";
import { textInput, timeInput } from "@/lib/base/parse";
import { type Context, report } from "@/lib/ledger/context";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { readNote } from "@/lib/ledger/write-audit";

export const auditQuery = pageQuery.extend({
  action: textInput(100)
    .optional()
    .describe("An action, or its start: `suppression.` is every action on suppressions."),
  actorId: textInput(100).optional(),
  subjectId: textInput(200).optional(),
  since: timeInput.optional(),
  until: timeInput.optional(),
});

export const auditView = z
  .object({
    id: z.uuid(),
    createdAt: z.iso.datetime(),
    actorKind: z.enum(audit.actorKind.enumValues),
    actorId: z.string(),
    actorName: z.string(),
    action: z.string(),
    subjectId: z.string().nullable(),
    note: z.string().nullable(),
    detail: z.record(z.string(), z.unknown()).nullable(),
  })
  .meta({ id: "AuditEntry" });
export type AuditView = z.output<typeof auditView>;

export async function listAudit(ctx: Context, query: z.output<typeof auditQuery>): Promise<Page<AuditView>> {
  const { limit, cursor, action, actorId, subjectId, since, until } = query;
  const matches = and(
    cursor ? lt(audit.id, cursor) : undefined,
    action ? sql`starts_with(${audit.action}, ${action})` : undefined,
    actorId ? eq(audit.actorId, actorId) : undefined,
    subjectId ? eq(audit.subjectId, subjectId) : undefined,
    since === undefined ? undefined : gte(audit.id, firstIdAt(since)),
    until === undefined ? undefined : lt(audit.id, firstIdAt(until)),
  );
  const rows = await report(ctx, ({ db }) =>
    db
      .select()
      .from(audit)
      .where(matches)
      .orderBy(desc(audit.id))
      .limit(limit + 1),
  );
  return toPage(
    rows.map((row) => {
      const { sealedNote, ...shown } = row;
      return { ...shown, note: readNote(ctx, row), createdAt: iso(row.createdAt) };
    }),
    limit,
  );
}
