CREATE TABLE "api_keys" (
	"id" uuid PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"name" text NOT NULL,
	"key_hash" text NOT NULL,
	"ending" text NOT NULL,
	"scopes" text[] NOT NULL,
	"sandbox_only" boolean NOT NULL,
	"used_at" timestamp with time zone,
	"revoked_at" timestamp with time zone,
	CONSTRAINT "api_keys_key_hash_unique" UNIQUE("key_hash")
);
--> statement-breakpoint
CREATE TABLE "credentials" (
	"id" text PRIMARY KEY NOT NULL,
	"user_id" text NOT NULL,
	"provider_id" text NOT NULL,
	"account_id" text NOT NULL,
	"password" text,
	"access_token" text,
	"refresh_token" text,
	"id_token" text,
	"access_token_expires_at" timestamp with time zone,
	"refresh_token_expires_at" timestamp with time zone,
	"scope" text,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sessions" (
	"id" text PRIMARY KEY NOT NULL,
	"user_id" text NOT NULL,
	"token" text NOT NULL,
	"expires_at" timestamp with time zone NOT NULL,
	"ip_address" text,
	"user_agent" text,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL,
	CONSTRAINT "sessions_token_unique" UNIQUE("token")
);
--> statement-breakpoint
CREATE TABLE "setup_links" (
	"token_hash" text PRIMARY KEY NOT NULL,
	"user_id" text,
	"expires_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sign_in_attempts" (
	"login" text PRIMARY KEY NOT NULL,
	"count" integer NOT NULL,
	"window_ends_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "sign_in_states" (
	"id" text PRIMARY KEY NOT NULL,
	"identifier" text NOT NULL,
	"value" text NOT NULL,
	"expires_at" timestamp with time zone NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "users" (
	"id" text PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"login" text NOT NULL,
	"login_verified" boolean NOT NULL,
	"image" text,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL,
	"address" "bytea" NOT NULL,
	"role" text NOT NULL,
	"signed_in_at" timestamp with time zone,
	CONSTRAINT "users_login_unique" UNIQUE("login")
);
--> statement-breakpoint
CREATE TABLE "alert_notices" (
	"id" uuid PRIMARY KEY NOT NULL,
	"alert_id" uuid NOT NULL,
	"channel" text NOT NULL,
	"kind" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"state" text DEFAULT 'pending' NOT NULL,
	"due_at" timestamp with time zone,
	"attempt_count" integer DEFAULT 0 NOT NULL,
	"last_error" text
);
--> statement-breakpoint
CREATE TABLE "alerts" (
	"id" uuid PRIMARY KEY NOT NULL,
	"rule" text NOT NULL,
	"subject" text NOT NULL,
	"summary" text NOT NULL,
	"path" text NOT NULL,
	"since" timestamp with time zone NOT NULL,
	"seen_at" timestamp with time zone NOT NULL,
	"fired_at" timestamp with time zone,
	"covered_by" text,
	"announced_at" timestamp with time zone,
	"quiet_since" timestamp with time zone,
	"resolved_at" timestamp with time zone,
	"acknowledged_at" timestamp with time zone,
	"acknowledged_by" text
);
--> statement-breakpoint
CREATE TABLE "silences" (
	"rule" text PRIMARY KEY NOT NULL,
	"until" timestamp with time zone NOT NULL,
	"actor_name" text NOT NULL
);
--> statement-breakpoint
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
CREATE TABLE "bulk_lifts" (
	"id" uuid PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"actor_kind" text NOT NULL,
	"actor_id" text NOT NULL,
	"actor_name" text NOT NULL,
	"bulk_action_ids" uuid[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "lifts" (
	"id" uuid PRIMARY KEY NOT NULL,
	"bulk_lift_id" uuid,
	"due_at" timestamp with time zone,
	"attempt_count" integer NOT NULL,
	"providers" jsonb NOT NULL,
	"retry_waiting" boolean NOT NULL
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
	"attempt_count" integer DEFAULT 0 NOT NULL,
	"attempted_at" timestamp with time zone,
	"last_status" integer,
	"last_error" text
);
--> statement-breakpoint
ALTER TABLE "credentials" ADD CONSTRAINT "credentials_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "sessions" ADD CONSTRAINT "sessions_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "setup_links" ADD CONSTRAINT "setup_links_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "public"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "alert_notices" ADD CONSTRAINT "alert_notices_alert_id_alerts_id_fk" FOREIGN KEY ("alert_id") REFERENCES "public"."alerts"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "credentials_identity" ON "credentials" USING btree ("provider_id","account_id");--> statement-breakpoint
CREATE INDEX "sessions_user" ON "sessions" USING btree ("user_id");--> statement-breakpoint
CREATE INDEX "alert_notices_alert" ON "alert_notices" USING btree ("alert_id");--> statement-breakpoint
CREATE INDEX "alert_notices_pending" ON "alert_notices" USING btree ("channel","id") WHERE state = 'pending';--> statement-breakpoint
CREATE UNIQUE INDEX "alerts_firing" ON "alerts" USING btree ("rule","subject") WHERE resolved_at is null;--> statement-breakpoint
CREATE INDEX "attempts_started" ON "attempts" USING btree ("started_at");--> statement-breakpoint
CREATE INDEX "attempts_failed" ON "attempts" USING btree ("started_at") WHERE outcome <> 'accepted';--> statement-breakpoint
CREATE INDEX "audit_subject" ON "audit" USING btree ("subject_id");--> statement-breakpoint
CREATE INDEX "events_message" ON "events" USING btree ("message_id");--> statement-breakpoint
CREATE INDEX "events_pending" ON "events" USING btree ("received_at") WHERE pending;--> statement-breakpoint
CREATE INDEX "events_unmatched" ON "events" USING btree ("provider_message_id") WHERE message_id is null;--> statement-breakpoint
CREATE INDEX "events_to_check" ON "events" USING btree ("provider","check_at") WHERE check_at is not null;--> statement-breakpoint
CREATE INDEX "receipts_message" ON "receipts" USING btree ("message_id");--> statement-breakpoint
CREATE INDEX "receipts_due" ON "receipts" USING btree ("provider","urgency","check_at") WHERE check_at is not null;--> statement-breakpoint
CREATE INDEX "lifts_due" ON "lifts" USING btree ("due_at") WHERE due_at is not null;--> statement-breakpoint
CREATE INDEX "lifts_retry_waiting" ON "lifts" USING btree ("id") WHERE retry_waiting;--> statement-breakpoint
CREATE INDEX "lifts_bulk" ON "lifts" USING btree ("bulk_lift_id") WHERE bulk_lift_id is not null;--> statement-breakpoint
CREATE INDEX "deliveries_due" ON "deliveries" USING btree ("lane",(attempt_count = 0),"due_at") WHERE state = 'pending_delivery';--> statement-breakpoint
CREATE INDEX "deliveries_expiry" ON "deliveries" USING btree ("expires_at") WHERE state = 'pending_delivery';--> statement-breakpoint
CREATE INDEX "deliveries_in_doubt" ON "deliveries" USING btree ("provider") WHERE in_doubt;--> statement-breakpoint
CREATE INDEX "deliveries_state" ON "deliveries" USING btree ("state","id");--> statement-breakpoint
CREATE INDEX "deliveries_failed" ON "deliveries" USING btree ("changed_at") WHERE state in ('undeliverable', 'needs_review');--> statement-breakpoint
CREATE INDEX "deliveries_possible_duplicate" ON "deliveries" USING btree ("id") WHERE possible_duplicate;--> statement-breakpoint
CREATE INDEX "key_repeats_message" ON "key_repeats" USING btree ("message_id");--> statement-breakpoint
CREATE UNIQUE INDEX "messages_key" ON "messages" USING btree ("key_hash");--> statement-breakpoint
CREATE INDEX "messages_content" ON "messages" USING btree ("id","content_hash");--> statement-breakpoint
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
CREATE INDEX "webhooks_undelivered" ON "webhooks" USING btree ("id") WHERE state <> 'delivered';--> statement-breakpoint
CREATE INDEX "webhooks_subject" ON "webhooks" USING btree ("subject_id");