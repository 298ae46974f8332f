import type { QueryWithTypings, SQL } from "drizzle-orm";
import { PgDialect } from "drizzle-orm/pg-core";
import { drizzle, PostgresJsDatabase, PostgresJsSession } from "drizzle-orm/postgres-js";
import type postgres from "postgres";
import type { Db } from "./database";

/** The type of a quoted literal. Postgres infers the real one from where it stands, as it does if none is given. */
const UNKNOWN = 705;

/**
 * Drizzle on postgres.js, with one round trip for a statement and not two. The driver first asks the server for the type
 * of any string or number, only to write it as the same text.
 */
export function withOneTrip(client: postgres.Sql): Db {
  const typed = (value: unknown): unknown =>
    typeof value === "string" || typeof value === "number" ? client.typed(value, UNKNOWN) : value;
  const dialect = new (class extends PgDialect {
    override sqlToQuery(statement: SQL, source?: "indexes"): QueryWithTypings {
      const query = super.sqlToQuery(statement, source);
      return { ...query, params: query.params.map(typed) };
    }
  })();
  // For its effect on the client, which then leaves times and JSON for Drizzle to read.
  drizzle(client);
  return new PostgresJsDatabase(dialect, new PostgresJsSession(client, dialect, undefined), undefined);
}
