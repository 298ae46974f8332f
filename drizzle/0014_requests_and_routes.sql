-- First, so that a process of an older version which was left running can neither claim mail nor take any in.
ALTER TABLE "deliveries" RENAME COLUMN "lane" TO "old_lane";--> statement-breakpoint
DROP INDEX "deliveries_queue", "deliveries_due", "deliveries_unfilled", "deliveries_followers", "messages_collapse";--> statement-breakpoint
ALTER TABLE "deliveries"
  ADD COLUMN "send_at" timestamp with time zone,
  ADD COLUMN "send_now" boolean DEFAULT false NOT NULL,
  ADD COLUMN "collapse_hash" text,
  ADD COLUMN "sequence" bigint,
  ADD COLUMN "route" text DEFAULT 'usual' NOT NULL,
  ADD COLUMN "route_provider" text,
  ADD COLUMN "item_id" uuid,
  ADD COLUMN "batch_id" uuid,
  ADD COLUMN "request_size" integer,
  ADD COLUMN "accepted_at" timestamp with time zone,
  ADD COLUMN "delivered_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "messages" ADD COLUMN "former_key_hash" text;--> statement-breakpoint
ALTER TABLE "attempts" ADD COLUMN "batch_size" integer DEFAULT 1 NOT NULL;--> statement-breakpoint
DROP TABLE "served_lanes";--> statement-breakpoint
CREATE TABLE "dispatchers" (
	"digest" text PRIMARY KEY NOT NULL,
	"served" jsonb NOT NULL,
	"seen_at" timestamp with time zone NOT NULL
);--> statement-breakpoint
CREATE TABLE "unconverted" (
	"id" uuid PRIMARY KEY NOT NULL
);--> statement-breakpoint
INSERT INTO unconverted SELECT id FROM deliveries WHERE domain IS NULL OR sender_hash IS NULL;--> statement-breakpoint
-- An action on a lead also took those that followed it, so they join its list. A preview must be made again.
WITH joined AS (
  INSERT INTO bulk_items SELECT action_id, id, deliveries.version FROM bulk_items JOIN deliveries ON lead_id = message_id
  ON CONFLICT DO NOTHING RETURNING action_id
), previews AS (DELETE FROM selections WHERE kind = 'messages')
UPDATE bulk_actions SET state = 'running', matched = matched + (SELECT count(*) FROM joined WHERE action_id = bulk_actions.id)
WHERE state <> 'done';--> statement-breakpoint
-- fill deliveries
-- A claim wrote only the lead of the addresses that went together.
UPDATE deliveries SET state = lead.state, changed_at = lead.changed_at, due_at = lead.due_at, provider = lead.provider,
  round_started_at = lead.round_started_at, strikes = lead.strikes
FROM deliveries lead WHERE :batch AND lead.id = deliveries.lead_id;--> statement-breakpoint
-- fill deliveries
-- An item is named after the address that led it, under which its attempts were stored.
UPDATE deliveries SET item_id = coalesce(lead_id, (
  SELECT led.id FROM deliveries led JOIN attempts ON message_id = led.id
  WHERE (led.id = coalesce(deliveries.copy_of, deliveries.id) OR led.copy_of = coalesce(deliveries.copy_of, deliveries.id))
    AND attempts.round = deliveries.round AND (led.id = deliveries.id OR started_at = deliveries.round_started_at)
  ORDER BY led.id = deliveries.id DESC, led.round = deliveries.round DESC, led.id LIMIT 1
), id) WHERE :batch AND kind IS NOT NULL AND round_started_at IS NOT NULL;--> statement-breakpoint
CREATE INDEX "deliveries_items" ON "deliveries" USING btree ("item_id") WHERE item_id is not null;--> statement-breakpoint
-- fill deliveries
WITH given AS (
  INSERT INTO attempts (message_id, number, round, provider, route_reason, probing, started_at, finished_at, outcome, scope,
    status, body, provider_request_id, wait_ms, delay_ms, delay_reason)
  SELECT deliveries.id, attempt_count + row_number() OVER (PARTITION BY deliveries.id ORDER BY number), led.round, led.provider,
    route_reason, probing, started_at, finished_at, outcome, scope, status, body, provider_request_id, wait_ms, delay_ms, delay_reason
  FROM deliveries JOIN attempts led ON led.message_id = item_id AND led.round = deliveries.round
  WHERE :batch AND item_id <> deliveries.id RETURNING message_id
)
UPDATE deliveries SET attempt_count = attempt_count + added
FROM (SELECT message_id, count(*) AS added FROM given GROUP BY 1) each_copy WHERE :batch AND id = message_id;--> statement-breakpoint
-- Mail with no sequence takes the highest that its group had when it came.
UPDATE messages SET sequence = coalesce(highest, -9007199254740991) FROM (
  SELECT id, max(sequence) OVER (PARTITION BY collapse_hash ORDER BY id) AS highest FROM messages WHERE collapse_hash IS NOT NULL
) placed WHERE messages.id = placed.id AND sequence IS NULL;--> statement-breakpoint
-- The next step changes nothing that is counted.
ALTER TABLE "deliveries" DISABLE TRIGGER "deliveries_update";--> statement-breakpoint
-- fill deliveries
UPDATE deliveries SET
  domain = coalesce(domain, ''),
  route = coalesce(substring(old_lane from '\|(only|from|without)[:=]'), 'usual'),
  route_provider = substring(old_lane from '\|(?:only|from|without)[:=](.*)$'),
  (send_at, collapse_hash, sequence) = (
    SELECT CASE WHEN first_due > created_at THEN first_due END, message.collapse_hash,
      CASE WHEN message.collapse_hash IS NOT NULL THEN message.sequence END
    FROM messages message,
      greatest(unsent_since, CASE WHEN state = 'pending_delivery' AND attempt_count = 0 THEN due_at END) AS first_due
    WHERE message.id = coalesce(copy_of, deliveries.id)
  ),
  request_size = CASE WHEN round_started_at IS NULL OR key_spent THEN NULL WHEN item_id IS NULL THEN 1
    ELSE (SELECT count(*) FROM deliveries mate WHERE mate.item_id = deliveries.item_id AND mate.round = deliveries.round) END,
  accepted_at = coalesce(
    (SELECT max(finished_at) FROM attempts WHERE message_id = deliveries.id AND outcome = 'accepted'),
    (SELECT max(receipts.accepted_at) FROM receipts WHERE message_id = deliveries.id),
    CASE WHEN evidence IS NOT NULL THEN changed_at END),
  delivered_at = CASE WHEN state = 'delivered' THEN coalesce((
    SELECT min(occurred_at) FROM events WHERE message_id = deliveries.id AND events.round = deliveries.round AND type = 'delivered'
  ), changed_at) END
WHERE :batch;--> statement-breakpoint
ALTER TABLE "deliveries" ENABLE TRIGGER "deliveries_update";--> statement-breakpoint
UPDATE deliveries SET reason = 'dismissed'
WHERE state = 'closed' AND reason = 'cancelled' AND (in_doubt OR possible_duplicate OR accepted_at IS NOT NULL);--> statement-breakpoint
-- Events about closed mail were passed over.
UPDATE events SET pending = true WHERE message_id IN (SELECT id FROM deliveries WHERE state = 'closed' AND evidence IS NULL);--> statement-breakpoint
UPDATE events SET caveat = 'bare' WHERE caveat IS NULL AND check_at IS NOT NULL;--> statement-breakpoint
-- 0.1.0, running beside 0.2.0, raised an entry to a complaint in its columns alone.
UPDATE suppressions SET causes = jsonb_build_object('reason', reason, 'source', source, 'messageId', message_id,
  'importId', import_id, 'diagnostic', diagnostic, 'createdAt', (extract(epoch from created_at) * 1000)::bigint) || causes
WHERE causes -> 0 ->> 'reason' <> reason;--> statement-breakpoint
ALTER TABLE "deliveries" DROP COLUMN "old_lane", DROP COLUMN "lead_id", DROP COLUMN "unsent_since", DROP COLUMN "key_spent",
  ALTER COLUMN "domain" SET NOT NULL;--> statement-breakpoint
ALTER TABLE "messages" DROP COLUMN "collapse_hash", DROP COLUMN "sequence";--> statement-breakpoint
CREATE INDEX "deliveries_queue" ON "deliveries" USING btree ((case when state = 'pending_delivery' then stream end),app,canary,route,coalesce(route_provider, ''),(attempt_count = 0),"due_at") WHERE (case when state = 'pending_delivery' then stream end) is not null;--> statement-breakpoint
CREATE INDEX "deliveries_ranked" ON "deliveries" USING btree ("collapse_hash","sequence",coalesce(copy_of, id)) WHERE collapse_hash is not null and reason is distinct from 'cancelled';--> statement-breakpoint
CREATE INDEX "deliveries_open_in_group" ON "deliveries" USING btree ("collapse_hash") WHERE collapse_hash is not null and evidence is null
  and state in ('pending_delivery', 'sending', 'unconfirmed', 'needs_review');--> statement-breakpoint
CREATE INDEX "deliveries_batches" ON "deliveries" USING btree ("batch_id") WHERE batch_id is not null;--> statement-breakpoint
CREATE INDEX "messages_former_key" ON "messages" USING btree ("former_key_hash") WHERE former_key_hash is not null;--> statement-breakpoint
ANALYZE "deliveries";
