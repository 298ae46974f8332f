import { sql } from "drizzle-orm";
import { rootCause, SettingsError } from "@/lib/base/errors";
import type { Connection } from "@/lib/settings/database";
import { type Db, lockName, query, quoted } from "./database";
import { migrate } from "./migrate";
import type { Progress } from "./migrate-in-steps";

const NOT_PERMITTED = "42501";
const NO_SCHEMA = "3F000";
const UNKNOWN_AUTHORITY = /SELF_SIGNED_CERT|UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/;
/** From Postgres, and from PgBouncer. */
const UNKNOWN_PARAMETER =
  /unrecognized configuration parameter "([^"]+)"|unsupported startup parameter(?: in options)?: (\w+)/;

interface Session {
  role: string;
  database: string;
  /** Null if the search path names none that exists and may be used. */
  schema: string | null;
}

async function readSession(db: Db): Promise<Session> {
  const [session] = await query<Session>(
    db,
    sql`select current_user as role, current_database() as database, current_schema() as schema`,
  );
  return session ?? { role: "", database: "", schema: null };
}

const schemaExists = async (db: Db, schema: string): Promise<boolean> =>
  (await query(db, sql`select from pg_namespace where nspname = ${schema}`)).length > 0;

/** Makes the schema that the URL names, if it is not there, and proves that queries will reach it. */
export async function enterSchema(db: Db, { schema, pooled }: Connection): Promise<void> {
  if (!schema || (await readSession(db)).schema === schema) return;
  await db.transaction(async (tx) => {
    await lockName(tx, "schema");
    if (!(await schemaExists(tx, schema))) await tx.execute(sql.raw(`create schema ${quoted(schema)}`));
  });
  const { role, database, schema: current } = await readSession(db);
  if (current === schema) return;
  throw new SettingsError(
    pooled
      ? `DATABASE_URL names the schema ${schema}, which a pooler cannot be asked for. Run this, and let the pooler reconnect:\n` +
          `  ALTER ROLE ${quoted(role)} IN DATABASE ${quoted(database)} SET search_path = ${quoted(schema)};`
      : `The role ${role} may not use the schema ${schema}. As its owner, run:\n` +
          `  GRANT USAGE, CREATE ON SCHEMA ${quoted(schema)} TO ${quoted(role)};`,
  );
}

async function repairOfPermissions(db: Db, refusal: string, wanted: string | undefined): Promise<string> {
  const session = await readSession(db);
  const name = wanted ?? session.schema ?? "public";
  const [role, schema] = [quoted(session.role), quoted(name)];
  if (!(await schemaExists(db, name)))
    return `As the database's owner, run:\n  CREATE SCHEMA ${schema} AUTHORIZATION ${role};`;
  if (/for (table|sequence)/.test(refusal))
    return `As their owner, run:\n  GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ${schema} TO ${role};`;
  const asOwner = "Run `sendledger migrate` as the role that owns the tables";
  if (/must be owner/.test(refusal)) return `${asOwner}.`;
  return `${asOwner}, or let this one create them:\n  GRANT USAGE, CREATE ON SCHEMA ${schema} TO ${role};`;
}

function explainParameter(name: string, { schema }: Connection): string {
  if (name === "search_path" && schema) return "DATABASE_URL leads to a pooler. Add pgbouncer=true to it.";
  return `DATABASE_URL has the parameter "${name}", which neither Sendledger nor the server takes. Remove it.`;
}

/** Migrates a Postgres server. What its URL or its grants lack is a settings error that gives the repair. */
export async function preparePostgres(db: Db, connection: Connection, progress?: Progress): Promise<number> {
  try {
    await enterSchema(db, connection);
    return await migrate(db, { progress });
  } catch (error) {
    const { code, message } = rootCause(error);
    const parameter = UNKNOWN_PARAMETER.exec(message)?.slice(1).join("");
    if (parameter) throw new SettingsError(explainParameter(parameter, connection));
    if (UNKNOWN_AUTHORITY.test(code ?? ""))
      throw new SettingsError(
        `The database's certificate is not trusted (${message}). Add sslrootcert=FILE to DATABASE_URL, with its authority's certificate.`,
      );
    if (code !== NOT_PERMITTED && code !== NO_SCHEMA) throw error;
    const repair = await repairOfPermissions(db, message, connection.schema);
    throw new SettingsError(`The ledger's tables cannot be made ready: ${message}. ${repair}`);
  }
}
