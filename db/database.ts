import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { PgDatabase, PgQueryResultHKT } from "drizzle-orm/pg-core";
import { rootCause } from "@/lib/base/errors";

/** Either driver, or a transaction of either. */
export type Db = PgDatabase<PgQueryResultHKT>;

export interface Database {
  db: Db;
  /** For dashboard queries, which must not take the engine's connections. */
  reports: Db;
  /** Tells other processes that there is work. Only a hint: polling alone is correct. */
  notify(): void;
  listen(onNotice: () => void): Promise<void>;
  /** Settles as `work` does, or rejects when the database stops answering. */
  unlessSilent<T>(work: Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** One connection that only this process uses: there is nobody to notify, and no second one to ping on. */
export function onOneConnection(db: Db, close: Database["close"] = async () => undefined): Database {
  return {
    db,
    reports: db,
    notify: () => undefined,
    listen: async () => undefined,
    unlessSilent: (work) => work,
    close,
  };
}

/** `execute` gives an array on postgres.js and `{ rows }` on PGlite. */
export async function query<Row = Record<string, unknown>>(db: Db, statement: SQL): Promise<Row[]> {
  const result = (await db.execute(statement)) as Row[] | { rows: Row[] };
  return Array.isArray(result) ? result : result.rows;
}

/** A time, for hand-written SQL. */
export const at = (time: number): SQL => sql`${new Date(time).toISOString()}::timestamptz`;

/** A value as one JSON parameter. Through text, so that neither driver encodes it a second time. */
export const json = (value: unknown): SQL => sql`${JSON.stringify(value)}::text::json`;

/** A list as one array parameter, however long it is. */
export function array(values: readonly (string | number)[], type: "uuid" | "text" | "int"): SQL {
  const literal = `{${values.map((value) => `"${String(value).replace(/["\\]/g, "\\$&")}"`).join(",")}}`;
  // Not through text: that cast is no constant to the planner, and would be parsed again for each row of a scan.
  return sql`${literal}::${sql.raw(type)}[]`;
}

export const anyId = (column: SQLWrapper, ids: readonly string[]): SQL => sql`${column} = any(${array(ids, "uuid")})`;
export const anyText = (column: SQLWrapper, texts: readonly string[]): SQL =>
  sql`${column} = any(${array(texts, "text")})`;

/** Takes a lock until the transaction ends. Unlike a session lock, it works through PgBouncer. */
export async function lockName(db: Db, name: string): Promise<void> {
  await db.execute(sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`);
}

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export const READ_ONLY = "25006";

/** Connection faults, Postgres starting, stopping or read-only, and a server with no connection to spare. */
export function isDatabaseUnavailable(error: unknown): boolean {
  const code = rootCause(error).code ?? "";
  if (code === READ_ONLY) return true;
  return /^(08|57P0|53300|25P03|CONNECT|ECONN|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH)/.test(code);
}
