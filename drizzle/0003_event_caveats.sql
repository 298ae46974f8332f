ALTER TABLE "events" ADD COLUMN "caveat" text;--> statement-breakpoint
ALTER TABLE "pollers" ADD COLUMN "gap_from" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "pollers" ADD COLUMN "gap_to" timestamp with time zone;