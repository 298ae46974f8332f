CREATE TABLE "processes" (
	"id" text PRIMARY KEY NOT NULL,
	"loaded_at" timestamp with time zone NOT NULL,
	"digest" text NOT NULL,
	"error" text,
	"seen_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "settings_record" (
	"id" integer PRIMARY KEY NOT NULL,
	"reloads" integer NOT NULL,
	"known" "bytea" NOT NULL
);
--> statement-breakpoint
ALTER TABLE "deliveries" ADD COLUMN "credential" text;