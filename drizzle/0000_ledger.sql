CREATE TABLE "attempts" (
	"message_id" uuid NOT NULL,
	"number" integer NOT NULL,
	"round" integer NOT NULL,
	"provider" text NOT NULL,
	"route_reason" text NOT NULL,
	"probing" text,
	"started_at" timestamp with time zone NOT NULL,
	"finished_at" timestamp with time zone,
	"outcome" text,
	"status" integer,
	"body" text,
	"provider_request_id" text,
	"wait_ms" bigint,
	"delay_ms" bigint,
	"delay_reason" text,
	CONSTRAINT "attempts_message_id_number_pk" PRIMARY KEY("message_id","number")
);
--> statement-breakpoint
CREATE TABLE "audit" (
	"id" uuid PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"actor_kind" text NOT NULL,
	"actor_id" text NOT NULL,
	"actor_name" text NOT NULL,
	"action" text NOT NULL,
	"subject_id" text,
	"note" text,
	"detail" jsonb
);
--> statement-breakpoint
CREATE TABLE "bulk_actions" (
	"id" uuid PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"action" text NOT NULL,
	"order" "bytea" NOT NULL,
	"state" text NOT NULL,
	"matched" integer NOT NULL,
	"done" integer NOT NULL,
	"skipped_by" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "bulk_items" (
	"action_id" uuid NOT NULL,
	"message_id" uuid NOT NULL,
	"version" integer NOT NULL,
	CONSTRAINT "bulk_items_action_id_message_id_pk" PRIMARY KEY("action_id","message_id")
);
--> statement-breakpoint
CREATE TABLE "data_keys" (
	"id" integer PRIMARY KEY NOT NULL,
	"wrapped" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "paces" (
	"provider" text PRIMARY KEY NOT NULL,
	"pace" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "passes" (
	"name" text PRIMARY KEY NOT NULL,
	"finished_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "pauses" (
	"kind" text NOT NULL,
	"name" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"actor_name" text NOT NULL,
	"note" text,
	CONSTRAINT "pauses_kind_name_pk" PRIMARY KEY("kind","name")
);
--> statement-breakpoint
CREATE TABLE "events" (
	"key_hash" text PRIMARY KEY NOT NULL,
	"provider" text NOT NULL,
	"provider_message_id" text,
	"message_id" uuid,
	"round" integer,
	"type" text NOT NULL,
	"label" text NOT NULL,
	"failure" text,
	"recipient" "bytea",
	"address_hash" text,
	"diagnostic" text,
	"occurred_at" timestamp with time zone,
	"received_at" timestamp with time zone NOT NULL,
	"pending" boolean NOT NULL,
	"check_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "pollers" (
	"provider" text PRIMARY KEY NOT NULL,
	"checkpoint" text,
	"since" timestamp with time zone NOT NULL,
	"next_request_at" timestamp with time zone NOT NULL,
	"lease_until" timestamp with time zone NOT NULL,
	"caught_up_at" timestamp with time zone,
	"last_error" text
);
--> statement-breakpoint
CREATE TABLE "receipts" (
	"provider_message_id" text NOT NULL,
	"provider" text NOT NULL,
	"message_id" uuid NOT NULL,
	"round" integer NOT NULL,
	"accepted_at" timestamp with time zone NOT NULL,
	"urgency" smallint NOT NULL,
	"check_at" timestamp with time zone,
	CONSTRAINT "receipts_provider_message_id_provider_pk" PRIMARY KEY("provider_message_id","provider")
);
--> statement-breakpoint
CREATE TABLE "searches" (
	"message_id" uuid PRIMARY KEY NOT NULL,
	"next_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "webhook_nonces" (
	"nonce_hash" text PRIMARY KEY NOT NULL,
	"events_hash" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "contents" (
	"id" uuid PRIMARY KEY NOT NULL,
	"sealed" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "deliveries" (
	"id" uuid PRIMARY KEY NOT NULL,
	"version" integer NOT NULL,
	"stream" text NOT NULL,
	"template" text,
	"address_hash" text NOT NULL,
	"canary" boolean NOT NULL,
	"verification_id" uuid,
	"expires_at" timestamp with time zone NOT NULL,
	"state" text NOT NULL,
	"reason" text,
	"changed_at" timestamp with time zone NOT NULL,
	"lane" text NOT NULL,
	"due_at" timestamp with time zone,
	"not_before" timestamp with time zone,
	"close_after" text,
	"round" integer NOT NULL,
	"round_started_at" timestamp with time zone,
	"evidence" text,
	"provider" text,
	"provider_message_id" text,
	"status_class" text,
	"attempt_count" integer NOT NULL,
	"spent_attempts" integer NOT NULL,
	"spent_ms" bigint NOT NULL,
	"strikes" integer NOT NULL,
	"recovered" boolean NOT NULL,
	"in_doubt" boolean NOT NULL,
	"may_repeat" boolean NOT NULL,
	"possible_duplicate" boolean NOT NULL
);
--> statement-breakpoint
CREATE TABLE "key_repeats" (
	"id" uuid PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"message_id" uuid NOT NULL,
	"kind" text NOT NULL,
	"fields" text[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "messages" (
	"id" uuid PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"key_hash" text NOT NULL,
	"address_hash" text NOT NULL,
	"local_part_hash" text NOT NULL,
	"account_hash" text,
	"reference_hash" text,
	"content_hash" text NOT NULL,
	"collapse_hash" text,
	"sequence" bigint,
	"template_version" text,
	"locale" text,
	"envelope" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "suppressions" (
	"id" uuid PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"address_hash" text NOT NULL,
	"address" "bytea",
	"domain" text,
	"stream" text,
	"reason" text NOT NULL,
	"source" text NOT NULL,
	"message_id" uuid,
	"diagnostic" text,
	"observed" boolean NOT NULL,
	"lifted_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "links" (
	"message_id" uuid PRIMARY KEY NOT NULL,
	"verification_id" uuid NOT NULL,
	"token_hash" text,
	"mailbox_hash" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"send_at" timestamp with time zone NOT NULL,
	"expires_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "verification_keys" (
	"key_hash" text PRIMARY KEY NOT NULL,
	"verification_id" uuid NOT NULL,
	"digests" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "verifications" (
	"id" uuid PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"account_hash" text NOT NULL,
	"address_hash" text NOT NULL,
	"own_link" boolean NOT NULL,
	"envelope" "bytea" NOT NULL,
	"version" integer NOT NULL,
	"status" text NOT NULL,
	"reason" text,
	"final" boolean NOT NULL,
	"message_id" uuid NOT NULL,
	"expires_at" timestamp with time zone NOT NULL,
	"verified_at" timestamp with time zone,
	"taken_by" text,
	"taken_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "webhooks" (
	"id" uuid PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"endpoint" text NOT NULL,
	"type" text NOT NULL,
	"subject_id" uuid NOT NULL,
	"payload" "bytea" NOT NULL,
	"state" text DEFAULT 'pending' NOT NULL,
	"due_at" timestamp with time zone,
	"attempt_count" integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE INDEX "attempts_started" ON "attempts" USING btree ("started_at");--> statement-breakpoint
CREATE INDEX "audit_subject" ON "audit" USING btree ("subject_id");--> statement-breakpoint
CREATE INDEX "events_message" ON "events" USING btree ("message_id");--> statement-breakpoint
CREATE INDEX "events_pending" ON "events" USING btree ("received_at") WHERE pending;--> statement-breakpoint
CREATE INDEX "events_unmatched" ON "events" USING btree ("provider_message_id") WHERE message_id is null;--> statement-breakpoint
CREATE INDEX "events_to_check" ON "events" USING btree ("provider","check_at") WHERE check_at is not null;--> statement-breakpoint
CREATE INDEX "receipts_message" ON "receipts" USING btree ("message_id");--> statement-breakpoint
CREATE INDEX "receipts_due" ON "receipts" USING btree ("provider","urgency","check_at") WHERE check_at is not null;--> statement-breakpoint
CREATE INDEX "deliveries_due" ON "deliveries" USING btree ("lane",(attempt_count = 0),"due_at") WHERE state = 'pending_delivery';--> statement-breakpoint
CREATE INDEX "deliveries_expiry" ON "deliveries" USING btree ("expires_at") WHERE state = 'pending_delivery';--> statement-breakpoint
CREATE INDEX "deliveries_in_doubt" ON "deliveries" USING btree ("provider") WHERE in_doubt;--> statement-breakpoint
CREATE INDEX "deliveries_state" ON "deliveries" USING btree ("state","id");--> statement-breakpoint
CREATE INDEX "deliveries_possible_duplicate" ON "deliveries" USING btree ("id") WHERE possible_duplicate;--> statement-breakpoint
CREATE INDEX "key_repeats_message" ON "key_repeats" USING btree ("message_id");--> statement-breakpoint
CREATE UNIQUE INDEX "messages_key" ON "messages" USING btree ("key_hash");--> statement-breakpoint
CREATE INDEX "messages_address" ON "messages" USING btree ("address_hash");--> statement-breakpoint
CREATE INDEX "messages_local_part" ON "messages" USING btree ("local_part_hash");--> statement-breakpoint
CREATE INDEX "messages_account" ON "messages" USING btree ("account_hash") WHERE account_hash is not null;--> statement-breakpoint
CREATE INDEX "messages_reference" ON "messages" USING btree ("reference_hash") WHERE reference_hash is not null;--> statement-breakpoint
CREATE INDEX "messages_collapse" ON "messages" USING btree ("collapse_hash") WHERE collapse_hash is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "suppressions_standing" ON "suppressions" USING btree ("address_hash",coalesce(stream, ''),"observed") WHERE lifted_at is null;--> statement-breakpoint
CREATE INDEX "suppressions_address" ON "suppressions" USING btree ("address_hash");--> statement-breakpoint
CREATE UNIQUE INDEX "links_token" ON "links" USING btree ("token_hash");--> statement-breakpoint
CREATE INDEX "links_verification" ON "links" USING btree ("verification_id");--> statement-breakpoint
CREATE INDEX "links_mailbox" ON "links" USING btree ("mailbox_hash","created_at");--> statement-breakpoint
CREATE INDEX "links_send_at" ON "links" USING btree ("send_at");--> statement-breakpoint
CREATE INDEX "verification_keys_verification" ON "verification_keys" USING btree ("verification_id");--> statement-breakpoint
CREATE UNIQUE INDEX "verifications_live" ON "verifications" USING btree ("account_hash") WHERE not final;--> statement-breakpoint
CREATE INDEX "verifications_account" ON "verifications" USING btree ("account_hash");--> statement-breakpoint
CREATE INDEX "verifications_address" ON "verifications" USING btree ("address_hash");--> statement-breakpoint
CREATE INDEX "verifications_expiry" ON "verifications" USING btree ("expires_at") WHERE status = 'pending';--> statement-breakpoint
CREATE INDEX "verifications_status" ON "verifications" USING btree ("status","id");--> statement-breakpoint
CREATE INDEX "webhooks_due" ON "webhooks" USING btree ("endpoint","due_at") WHERE state = 'pending';--> statement-breakpoint
CREATE INDEX "webhooks_subject" ON "webhooks" USING btree ("subject_id");