import { type Column, getTableColumns, type SQL, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import { json } from "./database";

type Field<T extends PgTable> = keyof T["$inferSelect"] & string;

export interface RowSet {
  /** For a FROM clause. */
  source: SQL;
  /** The column names, for an INSERT. */
  names: SQL;
}

function encoderFor(column: Column): (value: unknown) => unknown {
  const type = column.getSQLType();
  if (type === "bytea") return (value) => (value as Buffer).toString("base64");
  return type.startsWith("timestamp") ? (value) => column.mapToDriverValue(value) : (value) => value;
}

/**
 * Many rows as one parameter, under `alias`. A VALUES list would meet the limit of 65,535 parameters, and Drizzle and
 * Postgres would both spend longer on its text than on the write.
 */
export function rowSet<T extends PgTable, F extends Field<T>>(
  table: T,
  fields: readonly F[],
  rows: readonly Pick<T["$inferInsert"], F & keyof T["$inferInsert"]>[],
  alias: string,
): RowSet {
  const all: Record<string, Column> = getTableColumns(table);
  const columns = fields.flatMap((field, index) => {
    const column = all[field];
    return column ? [{ field, key: `c${index}`, column, encode: encoderFor(column) }] : [];
  });
  const encoded = rows.map((row: Record<string, unknown>) => {
    const record: Record<string, unknown> = {};
    for (const { field, key, encode } of columns) {
      const value = row[field];
      if (value !== null && value !== undefined) record[key] = encode(value);
    }
    return record;
  });
  const isBytes = (column: Column): boolean => column.getSQLType() === "bytea";
  const types = columns.map(({ key, column }) => `${key} ${isBytes(column) ? "text" : column.getSQLType()}`);
  const picks = columns.map(
    ({ key, column }) => `${isBytes(column) ? `decode(${key}, 'base64')` : key} as "${column.name}"`,
  );
  return {
    source: sql`(select ${sql.raw(picks.join(", "))} from json_to_recordset(${json(encoded)}) as given(${sql.raw(types.join(", "))})) as ${sql.raw(alias)}`,
    names: sql.raw(columns.map(({ column }) => `"${column.name}"`).join(", ")),
  };
}

export const fieldsOf = <T extends PgTable>(table: T): Field<T>[] => Object.keys(getTableColumns(table));

/** An INSERT of whole rows. The caller may append WHERE, ORDER BY, ON CONFLICT or RETURNING. */
export function insertRows<T extends PgTable>(
  table: T,
  rows: readonly T["$inferInsert"][],
  fields: readonly Field<T>[] = fieldsOf(table),
): SQL {
  const { source, names } = rowSet(table, fields, rows, "fresh");
  return sql`insert into ${table} (${names}) select ${names} from ${source}`;
}

/** `a = alias.a, b = alias.b`, for an UPDATE from a row set. */
export function assignments<T extends PgTable>(table: T, fields: readonly Field<T>[], alias: string): SQL {
  const all: Record<string, Column> = getTableColumns(table);
  return sql.raw(fields.map((field) => `"${all[field]?.name}" = ${alias}."${all[field]?.name}"`).join(", "));
}

/** Reads the rows of hand-written SQL as Drizzle's own queries give them. */
export function rowReader<T extends PgTable>(table: T): (raw: Record<string, unknown>) => T["$inferSelect"] {
  const columns: [string, Column][] = Object.entries(getTableColumns(table));
  return (raw) => {
    const row: Record<string, unknown> = {};
    for (const [field, column] of columns) {
      const value = raw[column.name];
      row[field] = value === null ? null : column.mapFromDriverValue(value);
    }
    return row;
  };
}
