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

/** How a column travels in JSON: its type there, the value to write, and the SQL that turns it back. */
interface Encoding {
  type: string;
  encode(value: unknown): unknown;
  decode(name: string): string;
}

const AS_BASE64: Encoding = {
  type: "text",
  encode: (value) => (value as Buffer).toString("base64"),
  decode: (name) => `decode(${name}, 'base64')`,
};

const AS_MILLISECONDS: Encoding = {
  type: "float8",
  encode: (value) => Math.trunc(value as number),
  decode: (name) => `to_timestamp(${name} / 1000)`,
};

function encodingOf(column: Column): Encoding {
  const type = column.getSQLType();
  if (type === "bytea") return AS_BASE64;
  return type.startsWith("timestamp") ? AS_MILLISECONDS : { type, encode: (value) => value, decode: (name) => name };
}

/**
 * Many rows as JSON, under `alias`. A VALUES list would meet the limit of 65,535 parameters, and Drizzle and Postgres
 * would both spend longer on its text than on the write. Most columns of a batch hold one value, which is sent once.
 */
export function rowSet<T extends PgTable, F extends Field<T>>(
  table: T,
  fields: readonly F[],
  rows: readonly Pick<T["$inferInsert"], F & keyof T["$inferInsert"]>[],
  alias: string,
): RowSet {
  const all: Record<string, Column> = getTableColumns(table);
  const given: readonly Record<string, unknown>[] = rows;
  const [first = {}] = given;
  const columns = fields.flatMap((field, index) => {
    const column = all[field];
    const varies = index === 0 || given.some((row) => row[field] !== first[field]);
    return column ? [{ field, key: `c${index}`, name: column.name, varies, encoding: encodingOf(column) }] : [];
  });
  const [varying, constant] = [columns.filter(({ varies }) => varies), columns.filter(({ varies }) => !varies)];
  const encode = (some: typeof columns, row: Record<string, unknown>): Record<string, unknown> => {
    const record: Record<string, unknown> = {};
    for (const { field, key, encoding } of some) {
      const value = row[field];
      if (value !== null && value !== undefined) record[key] = encoding.encode(value);
    }
    return record;
  };
  const types = (some: typeof columns): SQL =>
    sql.raw(some.map(({ key, encoding }) => `${key} ${encoding.type}`).join(", "));
  const picks = columns.map(({ key, name, encoding }) => `${encoding.decode(key)} as "${name}"`);
  const sources = [
    sql`json_to_recordset(${json(given.map((row) => encode(varying, row)))}) as each_row(${types(varying)})`,
    ...(constant.length > 0
      ? [sql`json_to_record(${json(encode(constant, first))}) as every_row(${types(constant)})`]
      : []),
  ];
  return {
    source: sql`(select ${sql.raw(picks.join(", "))} from ${sql.join(sources, sql`, `)}) as ${sql.raw(alias)}`,
    names: sql.raw(columns.map(({ name }) => `"${name}"`).join(", ")),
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
