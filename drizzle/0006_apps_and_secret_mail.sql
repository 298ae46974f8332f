ALTER TABLE "api_keys" ADD COLUMN "app" text;--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "app" text DEFAULT 'default' NOT NULL;--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "secret" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "cap_hash" text;--> statement-breakpoint
ALTER TABLE "verifications" ADD COLUMN "app" text DEFAULT 'default' NOT NULL;--> statement-breakpoint
CREATE INDEX CONCURRENTLY "deliveries_secret" ON "deliveries" USING btree ("expires_at") WHERE secret and evidence is null and state <> 'closed';--> statement-breakpoint
CREATE INDEX CONCURRENTLY "deliveries_app" ON "deliveries" USING btree ("app","id") WHERE app <> 'default';--> statement-breakpoint
CREATE INDEX CONCURRENTLY "messages_cap" ON "messages" USING btree ("cap_hash","created_at") WHERE cap_hash is not null;