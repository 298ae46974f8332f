ALTER TABLE "webhooks" ADD COLUMN "attempts_before_replay" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "webhooks" ADD COLUMN "attempts" jsonb DEFAULT '[]'::jsonb NOT NULL;