ALTER TABLE "deliveries" ADD COLUMN "copy_of" uuid;--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "kind" text;--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "lead_id" uuid;--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "key_spent" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "tag_hashes" text[];--> statement-breakpoint
CREATE INDEX CONCURRENTLY "deliveries_copies" ON "deliveries" USING btree ("copy_of") WHERE copy_of is not null;--> statement-breakpoint
CREATE INDEX CONCURRENTLY "deliveries_followers" ON "deliveries" USING btree ("lead_id") WHERE lead_id is not null;--> statement-breakpoint
CREATE INDEX CONCURRENTLY "messages_tags" ON "messages" USING gin ("tag_hashes") WHERE tag_hashes is not null;