CREATE TABLE "wrong_codes" (
	"mailbox_hash" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "links" ADD COLUMN "code_hash" text;--> statement-breakpoint
ALTER TABLE "links" ADD COLUMN "wrong_tries" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
CREATE INDEX "wrong_codes_mailbox" ON "wrong_codes" USING btree ("mailbox_hash");--> statement-breakpoint
CREATE INDEX "wrong_codes_created" ON "wrong_codes" USING btree ("created_at");