import { insertRows } from "@/db/rows";
import { type AuditDetail, type AuditRow, audit } from "@/db/schema/audit";
import { newId } from "@/lib/base/ids";
import { hideInNote } from "@/lib/base/notes";
import type { Context } from "./context";

export interface AuditEntry {
  action: string;
  subjectId?: string;
  /** A person's own words. They are sealed, without what `hideInNote` takes out. */
  note?: string;
  detail?: AuditDetail;
}

export async function writeAudit({ db, actor, clock, vault }: Context, entries: readonly AuditEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const now = clock.now();
  const by = { createdAt: now, actorKind: actor.kind, actorId: actor.id, actorName: actor.name };
  const rows = entries.map(({ note, ...entry }) => ({
    ...entry,
    ...by,
    id: newId(now),
    sealedNote: note ? vault.seal(hideInNote(note).text) : null,
  }));
  await db.execute(insertRows(audit, rows));
}

/** `code` where a resend sent one. */
export const readMethod = ({ detail }: AuditRow): "code" | undefined =>
  detail?.method === "code" ? "code" : undefined;

export const readNote = ({ vault }: Context, { note, sealedNote }: AuditRow): string | null =>
  sealedNote ? vault.open(sealedNote) : note;
