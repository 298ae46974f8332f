CREATE TABLE "erasures" (
	"address_hash" text PRIMARY KEY NOT NULL,
	"erased_at" timestamp with time zone NOT NULL,
	"streams" text[] NOT NULL,
	"lifted_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "suppression_imports" (
	"id" uuid PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"actor_name" text NOT NULL,
	"source" text NOT NULL,
	"name" text,
	"digest" text NOT NULL,
	"state" text NOT NULL,
	"progressed_at" timestamp with time zone NOT NULL,
	"total_rows" integer,
	"added" integer NOT NULL,
	"causes_added" integer NOT NULL,
	"skipped" integer NOT NULL
);
--> statement-breakpoint
ALTER TABLE "audit" ADD COLUMN "sealed_note" "bytea";--> statement-breakpoint
ALTER TABLE "bulk_lifts" ADD COLUMN "lists_to_read" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "lifts" ADD COLUMN "retry_by" jsonb;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "folded_account_hash" text;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "folded_reference_hash" text;--> statement-breakpoint
ALTER TABLE "suppressions" ADD COLUMN "version" integer DEFAULT 1 NOT NULL;--> statement-breakpoint
ALTER TABLE "suppressions" ADD COLUMN "import_id" uuid;--> statement-breakpoint
ALTER TABLE "suppressions" ADD COLUMN "causes" jsonb;--> statement-breakpoint
ALTER TABLE "suppressions" ADD COLUMN "lifted_causes" jsonb;--> statement-breakpoint
ALTER TABLE "verifications" ADD COLUMN "taken_by_id" text;--> statement-breakpoint
CREATE INDEX CONCURRENTLY "messages_folded_account" ON "messages" USING btree ("folded_account_hash") WHERE folded_account_hash is not null;--> statement-breakpoint
CREATE INDEX CONCURRENTLY "messages_folded_reference" ON "messages" USING btree ("folded_reference_hash") WHERE folded_reference_hash is not null;--> statement-breakpoint
CREATE INDEX CONCURRENTLY "suppressions_several_causes" ON "suppressions" USING btree ("id") WHERE causes is not null;--> statement-breakpoint
INSERT INTO "erasures" ("address_hash", "erased_at", "streams")
SELECT "address_hash", max("created_at"), '{}' FROM "suppressions" WHERE "address" IS NULL GROUP BY 1;--> statement-breakpoint
-- Events that 0.1.0 stored for mail that was gone. As unmatched ones, retention removes them.
UPDATE "events" SET "message_id" = NULL
WHERE NOT "pending" AND "message_id" IS NOT NULL AND NOT EXISTS (SELECT FROM "messages" WHERE "id" = "message_id");
