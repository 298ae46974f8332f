CREATE TABLE "answers" (
	"key_hash" text PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"request_hash" text NOT NULL,
	"subject_id" uuid,
	"sealed" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "selections" (
	"id" uuid PRIMARY KEY NOT NULL,
	"kind" text NOT NULL,
	"ids" uuid[] NOT NULL,
	"versions" integer[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "webhook_outages" (
	"endpoint" text PRIMARY KEY NOT NULL,
	"since" timestamp with time zone NOT NULL,
	"probe_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "expires_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "bulk_actions" ADD COLUMN "turn" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "domain" text;--> statement-breakpoint
CREATE INDEX "answers_subject" ON "answers" USING btree ("subject_id");--> statement-breakpoint
CREATE INDEX "answers_created" ON "answers" USING btree ("created_at");--> statement-breakpoint
CREATE INDEX CONCURRENTLY "deliveries_unfilled" ON "deliveries" USING btree ("id") WHERE domain is null;--> statement-breakpoint
CREATE INDEX CONCURRENTLY "webhooks_due_first" ON "webhooks" USING btree ("endpoint","due_at") WHERE state = 'pending' and type like 'verification.%';