CREATE TABLE "sender_checks" (
	"domain" text PRIMARY KEY NOT NULL,
	"checked_at" timestamp with time zone,
	"leased_until" timestamp with time zone,
	"findings" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"verdicts" jsonb DEFAULT '[]'::jsonb NOT NULL
);
--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "sender_domain" text;--> statement-breakpoint
-- The last week's senders are read from their sealed content, and its periods counted again.
INSERT INTO unconverted SELECT deliveries.id FROM deliveries JOIN contents ON contents.id = coalesce(copy_of, deliveries.id)
WHERE changed_at > now() - interval '7 days' ON CONFLICT DO NOTHING;--> statement-breakpoint
INSERT INTO stale_periods (period) SELECT DISTINCT period FROM message_counts WHERE last_changed_at > now() - interval '7 days';
