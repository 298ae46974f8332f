CREATE TABLE "totals" (
	"series" text NOT NULL,
	"amount" bigint NOT NULL
);
--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "unsent_since" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "traceparent" text;--> statement-breakpoint
-- Without a key, a publication of all tables would refuse its deletes.
ALTER TABLE "totals" REPLICA IDENTITY FULL;
