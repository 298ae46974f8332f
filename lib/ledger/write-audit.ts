import { insertRows } from "@/db/rows";
import { type AuditDetail, audit } from "@/db/schema/audit";
import { newId } from "@/lib/base/ids";
import { storableBody } from "@/lib/base/redact";
import type { Context } from "./context";

export interface AuditEntry {
  action: string;
  subjectId?: string;
  /** A person's own words. Addresses and links are taken out. */
  note?: string;
  detail?: AuditDetail;
}

export async function writeAudit({ db, actor, clock }: Context, entries: readonly AuditEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const now = clock.now();
  const by = { createdAt: now, actorKind: actor.kind, actorId: actor.id, actorName: actor.name };
  const rows = entries.map((entry) => ({
    ...entry,
    ...by,
    id: newId(now),
    note: entry.note ? storableBody(entry.note) : null,
  }));
  await db.execute(insertRows(audit, rows));
}
