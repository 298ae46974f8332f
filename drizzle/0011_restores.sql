CREATE TABLE "overlaid_dumps" (
	"loaded_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
-- A trigger finds its tables beside the one that fired it, since a dump is loaded with an empty search path.
-- The SET clause makes Postgres put the caller's path back afterwards.
CREATE OR REPLACE FUNCTION mark_by_id() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$ BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  INSERT INTO stale_periods (period) SELECT DISTINCT period_of(id) FROM changed;
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE OR REPLACE FUNCTION mark_deliveries() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$ BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  INSERT INTO stale_periods (period) SELECT period_of(id) FROM changed
    UNION SELECT period_of(verification_id) FROM changed WHERE verification_id IS NOT NULL;
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE OR REPLACE FUNCTION mark_attempts() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$ BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  INSERT INTO stale_periods (period) SELECT period_of(message_id) FROM changed
    UNION SELECT period_of(started_at) FROM changed;
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE OR REPLACE FUNCTION mark_suppressions() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$ BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  INSERT INTO stale_periods (period) SELECT period_of(id) FROM changed
    UNION SELECT period_of(message_id) FROM changed WHERE message_id IS NOT NULL;
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE OR REPLACE FUNCTION mark_intake() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$ BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  INSERT INTO stale_periods (period) SELECT DISTINCT period_of(id) FROM changed;
  INSERT INTO uncompared SELECT id FROM changed ORDER BY id LIMIT 1;
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE OR REPLACE FUNCTION mark_event() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$ BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  INSERT INTO stale_periods (period) VALUES (period_of(NEW.message_id));
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE OR REPLACE FUNCTION forget_removed() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$ BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  PERFORM forget_contents(ARRAY(SELECT id FROM changed));
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE OR REPLACE FUNCTION forget_replaced() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$ BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  PERFORM forget_contents(ARRAY[OLD.id]);
  RETURN NULL;
END $$;--> statement-breakpoint
-- psql goes on after an error, so a dump loaded over a ledger leaves a mixture of the two, under the wrong data key.
-- Every dump holds the rows of "migrations". An error here would undo the record, so they are passed over.
CREATE FUNCTION record_overlaid_dump() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$ BEGIN
  PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
  IF NOT EXISTS (SELECT FROM migrations WHERE number = NEW.number) THEN RETURN NEW; END IF;
  IF NEW.number = 0 THEN
    INSERT INTO overlaid_dumps DEFAULT VALUES;
    RAISE WARNING 'This database already held a Sendledger ledger. Restore the dump into an empty database.';
  END IF;
  RETURN NULL;
END $$;--> statement-breakpoint
CREATE TRIGGER migrations_insert BEFORE INSERT ON migrations FOR EACH ROW EXECUTE FUNCTION record_overlaid_dump();--> statement-breakpoint
-- Some hosts' instructions load a dump with session_replication_role = replica, which turns ordinary triggers off.
ALTER TABLE migrations ENABLE ALWAYS TRIGGER migrations_insert;
