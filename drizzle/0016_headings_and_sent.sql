ALTER TABLE "domain_counts" ADD COLUMN "sent" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "message_counts" ADD COLUMN "sent" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "contents" ADD COLUMN "heading" "bytea";--> statement-breakpoint
INSERT INTO unconverted SELECT id FROM contents ON CONFLICT DO NOTHING;--> statement-breakpoint
-- The stored counts do not say yet what was sent.
INSERT INTO stale_periods (period) SELECT DISTINCT period FROM message_counts;
