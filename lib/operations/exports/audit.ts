import type { z } from "zod";
import { auditQuery, listAudit } from "@/lib/access/audit-log";
import type { Cell } from "@/lib/base/csv";
import type { Context } from "@/lib/ledger/context";
import { section } from "@/lib/settings/fields";
import { PAGE, startExport } from "./export";

export const auditFilter = section(auditQuery.omit({ limit: true, cursor: true }).shape);
type AuditFilter = z.output<typeof auditFilter>;

export const AUDIT_COLUMNS = [
  "id",
  "createdAt",
  "actorKind",
  "actorId",
  "actorName",
  "action",
  "subjectId",
  "note",
  "detail",
] as const;

async function* pagesOf(
  ctx: Context,
  filter: AuditFilter,
): AsyncGenerator<Record<(typeof AUDIT_COLUMNS)[number], Cell>[]> {
  let cursor: string | undefined;
  do {
    const { items, nextCursor } = await listAudit(ctx, { ...filter, cursor, limit: PAGE });
    yield items.map((entry) => ({ ...entry, detail: entry.detail && JSON.stringify(entry.detail) }));
    cursor = nextCursor ?? undefined;
  } while (cursor);
}

export const exportAudit = (ctx: Context, filter: AuditFilter): Promise<AsyncGenerator<string>> =>
  startExport(ctx, "audit.export", filter, AUDIT_COLUMNS, pagesOf(ctx, filter));
