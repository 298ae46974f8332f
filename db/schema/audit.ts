import { index, jsonb, pgTable, text, uuid } from "drizzle-orm/pg-core";
import type { Sealed } from "@/lib/base/vault";
import { bytes, instant } from "../columns";

export type AuditDetail = Record<string, string | number | boolean | null | undefined | string[]>;

/** Who did what, written in the transaction that did it. It holds no full address. */
export const audit = pgTable(
  "audit",
  {
    id: uuid("id").primaryKey(),
    createdAt: instant("created_at").notNull(),
    actorKind: text("actor_kind", { enum: ["user", "key", "recipient", "system"] }).notNull(),
    actorId: text("actor_id").notNull(),
    actorName: text("actor_name").notNull(),
    /** `<kind of subject>.<verb>`, such as `message.retry`. */
    action: text("action").notNull(),
    subjectId: text("subject_id"),
    /** As 0.1.0 stored a note. */
    note: text("note"),
    sealedNote: bytes("sealed_note").$type<Sealed<string>>(),
    detail: jsonb("detail").$type<AuditDetail>(),
  },
  (table) => [index("audit_subject").on(table.subjectId)],
);

export type AuditRow = typeof audit.$inferSelect;
