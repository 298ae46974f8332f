CREATE TABLE "content_repeats" (
	"id" uuid PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"previous_id" uuid NOT NULL
);
--> statement-breakpoint
CREATE TABLE "domain_counts" (
	"period" integer NOT NULL,
	"state" text NOT NULL,
	"fate" text,
	"complained" boolean NOT NULL,
	"shared" boolean NOT NULL,
	"app" text NOT NULL,
	"stream" text NOT NULL,
	"template" text,
	"provider" text,
	"canary" boolean NOT NULL,
	"reason" text,
	"status_class" text,
	"possible_duplicate" boolean NOT NULL,
	"messages" integer NOT NULL,
	"attempts" integer NOT NULL,
	"first_changed_at" timestamp with time zone NOT NULL,
	"last_changed_at" timestamp with time zone NOT NULL,
	"domain" text NOT NULL,
	"failed_ids" uuid[]
);
--> statement-breakpoint
CREATE TABLE "domain_days" (
	"period" integer NOT NULL,
	"domain" text NOT NULL,
	"messages" integer NOT NULL,
	"delivered" integer NOT NULL,
	"deferred" integer NOT NULL,
	"bounced" integer NOT NULL,
	"refused" integer NOT NULL,
	"complaints" integer NOT NULL,
	CONSTRAINT "domain_days_period_domain_pk" PRIMARY KEY("period","domain")
);
--> statement-breakpoint
CREATE TABLE "domain_weeks" (
	"period" integer NOT NULL,
	"domain" text NOT NULL,
	"messages" integer NOT NULL,
	"delivered" integer NOT NULL,
	"deferred" integer NOT NULL,
	"bounced" integer NOT NULL,
	"refused" integer NOT NULL,
	"complaints" integer NOT NULL,
	CONSTRAINT "domain_weeks_period_domain_pk" PRIMARY KEY("period","domain")
);
--> statement-breakpoint
CREATE TABLE "message_counts" (
	"period" integer NOT NULL,
	"state" text NOT NULL,
	"fate" text,
	"complained" boolean NOT NULL,
	"shared" boolean NOT NULL,
	"app" text NOT NULL,
	"stream" text NOT NULL,
	"template" text,
	"provider" text,
	"canary" boolean NOT NULL,
	"reason" text,
	"status_class" text,
	"possible_duplicate" boolean NOT NULL,
	"messages" integer NOT NULL,
	"attempts" integer NOT NULL,
	"first_changed_at" timestamp with time zone NOT NULL,
	"last_changed_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stale_periods" (
	"period" integer NOT NULL,
	"marked_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tallies" (
	"name" text NOT NULL,
	"period" integer NOT NULL,
	"series" text NOT NULL,
	"count" integer NOT NULL,
	"amount" double precision
);
--> statement-breakpoint
CREATE TABLE "uncompared" (
	"first_id" uuid NOT NULL
);
--> statement-breakpoint
CREATE INDEX "content_repeats_previous" ON "content_repeats" USING btree ("previous_id");--> statement-breakpoint
CREATE INDEX "domain_counts_period" ON "domain_counts" USING btree ("period");--> statement-breakpoint
CREATE INDEX "domain_counts_domain" ON "domain_counts" USING btree ("domain","period");--> statement-breakpoint
CREATE INDEX "domain_counts_failed" ON "domain_counts" USING btree ("domain","period") WHERE failed_ids is not null;--> statement-breakpoint
CREATE INDEX "message_counts_period" ON "message_counts" USING btree ("period");--> statement-breakpoint
CREATE INDEX "tallies_period" ON "tallies" USING btree ("name","period");--> statement-breakpoint
CREATE INDEX CONCURRENTLY "events_fates" ON "events" USING btree ("type","message_id","round") WHERE type in ('deferred', 'complained');--> statement-breakpoint
CREATE INDEX CONCURRENTLY "deliveries_review" ON "deliveries" USING btree ("stream","secret","reason","status_class","provider","app","kind","changed_at","address_hash","copy_of","id") WHERE state = 'needs_review';--> statement-breakpoint
CREATE INDEX CONCURRENTLY "deliveries_unsent_links" ON "deliveries" USING btree ("verification_id") WHERE verification_id is not null and evidence is null and state <> 'undeliverable';--> statement-breakpoint
CREATE INDEX CONCURRENTLY "messages_same_content" ON "messages" USING btree ("content_hash","id");--> statement-breakpoint
CREATE INDEX CONCURRENTLY "suppressions_message" ON "suppressions" USING btree ("message_id") WHERE message_id is not null;--> statement-breakpoint
-- Half-hours since 1970, as in lib/ledger/periods.ts. An id begins with its time in milliseconds.
CREATE FUNCTION period_of(id uuid) RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
  AS $$ SELECT (('x' || encode(substr(uuid_send(id), 1, 6), 'hex'))::bit(48)::bigint / 1800000)::integer $$;--> statement-breakpoint
CREATE FUNCTION period_of(moment timestamptz) RETURNS integer LANGUAGE sql STABLE PARALLEL SAFE
  AS $$ SELECT floor(date_part('epoch', moment) / 1800)::integer $$;--> statement-breakpoint
-- Each of these marks the periods whose counts a statement may have changed. They run once a statement, and not once a row.
CREATE FUNCTION mark_by_id() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO stale_periods (period) SELECT DISTINCT period_of(id) FROM changed;
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE FUNCTION mark_deliveries() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO stale_periods (period) SELECT period_of(id) FROM changed
    UNION SELECT period_of(verification_id) FROM changed WHERE verification_id IS NOT NULL;
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE FUNCTION mark_attempts() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO stale_periods (period) SELECT period_of(message_id) FROM changed
    UNION SELECT period_of(started_at) FROM changed;
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE FUNCTION mark_suppressions() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO stale_periods (period) SELECT period_of(id) FROM changed
    UNION SELECT period_of(message_id) FROM changed WHERE message_id IS NOT NULL;
  RETURN NULL;
END $$;--> statement-breakpoint
-- A delivery and a link are only ever stored with their message.
CREATE FUNCTION mark_intake() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO stale_periods (period) SELECT DISTINCT period_of(id) FROM changed;
  INSERT INTO uncompared SELECT id FROM changed ORDER BY id LIMIT 1;
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE TRIGGER messages_insert AFTER INSERT ON messages REFERENCING NEW TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_intake();--> statement-breakpoint
CREATE TRIGGER deliveries_update AFTER UPDATE ON deliveries REFERENCING NEW TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_deliveries();--> statement-breakpoint
CREATE TRIGGER deliveries_delete AFTER DELETE ON deliveries REFERENCING OLD TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_deliveries();--> statement-breakpoint
CREATE TRIGGER attempts_insert AFTER INSERT ON attempts REFERENCING NEW TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_attempts();--> statement-breakpoint
CREATE TRIGGER attempts_update AFTER UPDATE ON attempts REFERENCING NEW TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_attempts();--> statement-breakpoint
CREATE TRIGGER attempts_delete AFTER DELETE ON attempts REFERENCING OLD TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_attempts();--> statement-breakpoint
CREATE TRIGGER verifications_insert AFTER INSERT ON verifications REFERENCING NEW TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_by_id();--> statement-breakpoint
CREATE TRIGGER verifications_update AFTER UPDATE ON verifications REFERENCING NEW TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_by_id();--> statement-breakpoint
CREATE TRIGGER verifications_delete AFTER DELETE ON verifications REFERENCING OLD TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_by_id();--> statement-breakpoint
CREATE TRIGGER key_repeats_insert AFTER INSERT ON key_repeats REFERENCING NEW TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_by_id();--> statement-breakpoint
CREATE TRIGGER key_repeats_delete AFTER DELETE ON key_repeats REFERENCING OLD TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_by_id();--> statement-breakpoint
CREATE TRIGGER suppressions_insert AFTER INSERT ON suppressions REFERENCING NEW TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_suppressions();--> statement-breakpoint
CREATE TRIGGER suppressions_update AFTER UPDATE ON suppressions REFERENCING NEW TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_suppressions();--> statement-breakpoint
CREATE TRIGGER suppressions_delete AFTER DELETE ON suppressions REFERENCING OLD TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_suppressions();--> statement-breakpoint
CREATE TRIGGER suppressions_update_from AFTER UPDATE ON suppressions REFERENCING OLD TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION mark_suppressions();--> statement-breakpoint
-- Two rare types of event change a fate and leave the delivery alone. An event is only ever removed with its delivery.
CREATE FUNCTION mark_event() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO stale_periods (period) VALUES (period_of(NEW.message_id));
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE TRIGGER events_fate AFTER INSERT OR UPDATE ON events FOR EACH ROW
  WHEN (NEW.type IN ('deferred', 'complained') AND NEW.message_id IS NOT NULL) EXECUTE FUNCTION mark_event();--> statement-breakpoint
-- A message that repeated one of these now repeats the one before that, or none.
CREATE FUNCTION forget_contents(ids uuid[]) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
DECLARE orphans uuid[];
BEGIN
  PERFORM pg_advisory_xact_lock(hashtextextended('content_repeats', 0));
  WITH gone AS (DELETE FROM content_repeats WHERE id = ANY(ids) OR previous_id = ANY(ids) RETURNING id)
    SELECT array_agg(id) INTO orphans FROM gone;
  INSERT INTO content_repeats SELECT id, created_at, previous_id FROM messages later, LATERAL (
      SELECT id AS previous_id FROM messages WHERE content_hash = later.content_hash AND id < later.id ORDER BY id DESC LIMIT 1
    ) previous WHERE id = ANY(orphans);
END $$;--> statement-breakpoint
CREATE FUNCTION forget_removed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  PERFORM forget_contents(ARRAY(SELECT id FROM changed));
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE TRIGGER messages_delete AFTER DELETE ON messages REFERENCING OLD TABLE AS changed
  FOR EACH STATEMENT EXECUTE FUNCTION forget_removed();--> statement-breakpoint
CREATE FUNCTION forget_replaced() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  PERFORM forget_contents(ARRAY[OLD.id]);
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE TRIGGER messages_replace AFTER UPDATE OF content_hash ON messages FOR EACH ROW EXECUTE FUNCTION forget_replaced();--> statement-breakpoint
-- What is there already has no counts yet.
INSERT INTO stale_periods (period) SELECT DISTINCT period_of(id) FROM deliveries
  UNION SELECT DISTINCT period_of(started_at) FROM attempts
  UNION SELECT DISTINCT period_of(id) FROM verifications
  UNION SELECT DISTINCT period_of(id) FROM key_repeats
  UNION SELECT DISTINCT period_of(id) FROM suppressions;--> statement-breakpoint
INSERT INTO uncompared SELECT id FROM messages ORDER BY id LIMIT 1;
