CREATE TABLE "sender_holds" (
	"provider" text NOT NULL,
	"sender_hash" text NOT NULL,
	"since" timestamp with time zone NOT NULL,
	"probe_at" timestamp with time zone NOT NULL,
	"probe_gap_ms" integer NOT NULL,
	"refusal" "bytea" NOT NULL,
	CONSTRAINT "sender_holds_provider_sender_hash_pk" PRIMARY KEY("provider","sender_hash")
);
--> statement-breakpoint
CREATE TABLE "served_lanes" (
	"lane" text PRIMARY KEY NOT NULL,
	"served_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "attempts" ADD COLUMN "scope" text;--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "sender_hash" text;--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "deferrals" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "deferred_since" timestamp with time zone;--> statement-breakpoint
CREATE INDEX CONCURRENTLY "deliveries_queue" ON "deliveries" USING btree ((case when state = 'pending_delivery' then ltrim(lane, '+') end),(attempt_count = 0),"due_at") WHERE (case when state = 'pending_delivery' then ltrim(lane, '+') end) is not null;