import { index, integer, pgTable, text, uuid } from "drizzle-orm/pg-core";
import { bytes, instant } from "../columns";

/** The first answer to a person's action under an Idempotency-Key. */
export const answers = pgTable(
  "answers",
  {
    /** Of the caller, the URL and the key together. */
    keyHash: text("key_hash").primaryKey(),
    createdAt: instant("created_at").notNull(),
    requestHash: text("request_hash").notNull(),
    /** The record that the answer shows. The answer is removed with it. */
    subjectId: uuid("subject_id"),
    sealed: bytes("sealed").notNull(),
  },
  (table) => [index("answers_subject").on(table.subjectId), index("answers_created").on(table.createdAt)],
);

/** The rows that a preview counted, each with the version that it had. */
export const selections = pgTable("selections", {
  id: uuid("id").primaryKey(),
  kind: text("kind", { enum: ["messages", "suppressions"] }).notNull(),
  ids: uuid("ids").array().notNull(),
  versions: integer("versions").array().notNull(),
});
