import { customType } from "drizzle-orm/pg-core";

/** A timestamptz that the program sees as milliseconds since 1970. */
export const instant = customType<{ data: number; driverData: string }>({
  dataType: () => "timestamp with time zone",
  toDriver: (time) => new Date(time).toISOString(),
  fromDriver: (text) => Date.parse(text),
});

/** PGlite gives a Uint8Array and postgres.js a Buffer. */
export const asBuffer = (data: Uint8Array): Buffer => Buffer.from(data.buffer, data.byteOffset, data.byteLength);

export const bytes = customType<{ data: Buffer; driverData: Uint8Array }>({
  dataType: () => "bytea",
  fromDriver: asBuffer,
});
