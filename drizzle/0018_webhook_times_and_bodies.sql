CREATE TABLE "bodies" (
	"id" uuid PRIMARY KEY NOT NULL,
	"sealed" "bytea" NOT NULL
);
--> statement-breakpoint
ALTER TABLE "pollers" ADD COLUMN "webhook_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "contents" ADD COLUMN "body_id" uuid;--> statement-breakpoint
CREATE INDEX "contents_body" ON "contents" USING btree ("body_id") WHERE body_id is not null;