import { DAY } from "@/lib/base/clock";
import { createDatabase, type Ledger, type Rig } from "./rig";
import { SAMPLE_MS, SAMPLE_SIZE, writeSample } from "./sample-ledger";

export const LARGE_SIZE = 1_000_000;
export const SPAN_DAYS = Number(process.env.SPAN_DAYS ?? 30);

const COPIED = [
  "messages",
  "contents",
  "deliveries",
  "attempts",
  "receipts",
  "events",
  "verifications",
  "links",
  "suppressions",
  "key_repeats",
];

/** A column's value in a copy that is `shift` milliseconds later: ids hold their time, and hashes must differ. */
function shifted(name: string, type: string): string {
  const column = `"${name}"`;
  if (type.startsWith("timestamp")) return `${column} + shift * interval '1 millisecond'`;
  if (/_hash$|^provider_message_id$/.test(name)) return `left(md5(${column} || shift), 22)`;
  if (type !== "uuid") return column;
  const hex = `replace(${column}::text, '-', '')`;
  return `(lpad(to_hex(('x' || left(${hex}, 12))::bit(48)::bigint + shift), 12, '0') || substr(${hex}, 13))::uuid`;
}

/** A million messages up to now: a sample that the engine wrote, with all its rows copied at even steps in time. */
export async function largeLedger(rig: Rig): Promise<Ledger> {
  const ledger = await createDatabase(rig);
  const { sql } = ledger;
  const spanMs = SPAN_DAYS * DAY;
  await writeSample(ledger.url, Date.now() - spanMs - SAMPLE_MS);
  const copies = LARGE_SIZE / SAMPLE_SIZE;
  const step = Math.floor(spanMs / (copies - 1));
  for (const table of COPIED) {
    const columns = await sql`select column_name as name, data_type as type from information_schema.columns
      where table_schema = current_schema() and table_name = ${table} order by ordinal_position`;
    // Read once: each scan of the table itself would also pass over all the copies so far.
    await sql.unsafe(`with sample as materialized (select * from ${table})
      insert into ${table} select copy.*
      from generate_series(${step}::bigint, ${step * (copies - 1)}, ${step}) shift,
        lateral (select ${columns.map(({ name, type }) => shifted(name, type))} from sample offset 0) copy`);
  }
  // What the engine would have done in the meantime.
  await sql`update verifications set status = 'expired', final = true where status = 'pending' and expires_at < now()`;
  await sql`update receipts set check_at = null where check_at is not null and accepted_at < now() - interval '3 days'`;
  await sql`vacuum analyze`;
  await sql`checkpoint`;
  return ledger;
}
