import { and, desc, eq, gte, isNull, lt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { audit } from "@/db/schema/audit";
import { iso, MINUTE } from "@/lib/base/clock";
import { firstIdAt } from "@/lib/base/ids";
import { edgeInput, textInput } from "@/lib/base/parse";
import { apply } from "@/lib/ledger/apply";
import { type Context, report, transact } from "@/lib/ledger/context";
import { type Page, pageQuery, toPage } from "@/lib/ledger/page";
import { readNote } from "@/lib/ledger/write-audit";
import { readTagger } from "./namesakes";

export const auditQuery = pageQuery.extend({
  action: textInput(100)
    .optional()
    .describe("An action, or its start: `suppression.` is every action on suppressions."),
  actorId: textInput(100).optional(),
  subjectId: textInput(200).optional(),
  personId: textInput(100)
    .optional()
    .describe("What was done to this recipient, their mail and their suppressions. Search gives the id."),
  bulkActionId: z.guid().optional().describe("What this bulk action did to each message."),
  since: edgeInput.optional(),
  until: edgeInput.optional(),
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

const concerns = (addressHash: string): SQL => sql`${audit.subjectId} in (
  select ${addressHash}::text
  union all select id::text from messages where address_hash = ${addressHash}
  union all select id::text from verifications where address_hash = ${addressHash}
  union all select unnest(array[id, bulk_lift_id])::text from suppressions left join lifts using (id) where address_hash = ${addressHash})`;

export async function listAudit(ctx: Context, query: z.output<typeof auditQuery>): Promise<Page<AuditView>> {
  const { limit, cursor, action, actorId, subjectId, personId, bulkActionId, since, until } = query;
  const matches = and(
    cursor ? lt(audit.id, cursor) : undefined,
    action ? sql`starts_with(${audit.action}, ${action})` : undefined,
    actorId ? eq(audit.actorId, actorId) : undefined,
    subjectId ? eq(audit.subjectId, subjectId) : undefined,
    personId ? concerns(personId) : undefined,
    // The range of ids only spares reading the rows from before it.
    bulkActionId
      ? and(
          gte(audit.id, `${bulkActionId.slice(0, 8)}-0000-0000-0000-000000000000`),
          sql`${audit.detail} ->> 'bulkActionId' = ${bulkActionId}`,
        )
      : undefined,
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

export const actorTag = z.string().nullable().describe("Tells the actor from another user or key of that name.");

export const actorView = auditView.pick({ actorId: true, actorKind: true, actorName: true }).extend({ actorTag });
export type ActorView = z.output<typeof actorView>;

/** Everyone who is in the log, removed users and revoked keys too. */
export function listActors(ctx: Context): Promise<ActorView[]> {
  const { actorId, actorKind, actorName } = audit;
  return report(ctx, async (read) => {
    const tagOf = await readTagger(read);
    const rows = await read.db
      .selectDistinct({ actorId, actorKind, actorName })
      .from(audit)
      .orderBy(actorName, actorId);
    return rows.map((row) => ({ ...row, actorTag: tagOf(row.actorId, row.actorName) }));
  });
}

/** A page that stays open asks again and again, and that is one reading. */
const ONE_READING_MS = 10 * MINUTE;

/** Records that the caller has read some mail. Call it before they are given it. */
export function recordReading(ctx: Context, action: `mail.${string}`, subjectId?: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const lately = and(
      gte(audit.id, firstIdAt(tx.clock.now() - ONE_READING_MS)),
      eq(audit.actorId, tx.actor.id),
      eq(audit.action, action),
      subjectId ? eq(audit.subjectId, subjectId) : isNull(audit.subjectId),
    );
    if ((await tx.db.$count(audit, lately)) === 0) await apply(tx, { audit: [{ action, subjectId }] });
  });
}
