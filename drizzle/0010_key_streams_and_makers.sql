ALTER TABLE "api_keys" ADD COLUMN "stream" text;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "created_by" jsonb;--> statement-breakpoint
ALTER TABLE "users" ADD COLUMN "invited_by" text;--> statement-breakpoint
UPDATE "api_keys" SET "created_by" = jsonb_build_object('id', "actor_id", 'name', "actor_name") FROM "audit"
WHERE "action" = 'key.create' AND "subject_id" = "api_keys"."id"::text AND "actor_kind" <> 'system';--> statement-breakpoint
UPDATE "users" SET "invited_by" = (
  SELECT "actor_id" FROM "audit" WHERE "action" IN ('user.add', 'user.issue_link') AND "subject_id" = "users"."id"
  ORDER BY "audit"."id" DESC LIMIT 1
);
