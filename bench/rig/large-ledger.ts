import { execFileSync } from "node:child_process";
import postgres from "postgres";
import { DAY, systemClock } from "@/lib/base/clock";
import { createLog } from "@/lib/base/log";
import { transact } from "@/lib/ledger/context";
import { PERIOD_MS, readStalePeriods } from "@/lib/ledger/counts/periods";
import { compareContents } from "@/lib/operations/counts/compare-contents";
import { recount } from "@/lib/operations/counts/recount";
import { SUMS } from "@/lib/reports/domain-counts";
import { openRuntime } from "@/lib/runtime/runtime";
import { resolveSettings } from "@/lib/settings/settings";
import { startPostgres } from "@/scripts/postgres.js";
import { now, rateOf, whole } from "./measure";
import { createDatabase, type Ledger } from "./rig";
import { environmentFor, SAMPLE_MS, SAMPLE_SIZE, writeSample } from "./sample-ledger";

export const LARGE_SIZE = Number(process.env.LARGE_SIZE ?? 5_000_000);
export const SPAN_DAYS = Number(process.env.SPAN_DAYS ?? 30);
export const CONTENT_DAYS = (SPAN_DAYS * 7) / 30;
/** A fifth of the mail goes to these, the nth getting a share in proportion to 1/n. The rest goes to ten large ones. */
const SMALL_DOMAINS = 50_000;

/** The largest first, so that the two connections end together. */
const COPIED =
  "messages deliveries events attempts receipts contents verifications links suppressions key_repeats".split(" ");

const WHILE_LOADING = {
  wal_level: "minimal",
  max_wal_senders: "0",
  max_wal_size: "20GB",
  fsync: "off",
  autovacuum: "off",
  maintenance_work_mem: "1GB",
  max_parallel_maintenance_workers: "0",
  jit: "off",
};

const later = (column: string): string => `${column} + gap`;
const CHANCE = "((hashtextextended(address_hash, shift) & 1048575)::float8 / 1048576)";
const LAPSED = `status = 'pending' and ${later("expires_at")} < now()`;

/** Columns that are not simply moved in time: the spread of real mail, and what the engine would have done since. */
const REPLACED: Record<string, string> = {
  "deliveries.domain": `case when ${CHANCE} < 0.8 then 'large' || floor(11 ^ (${CHANCE} / 0.8))
    else 'small' || floor(${SMALL_DOMAINS} ^ ((${CHANCE} - 0.8) / 0.2)) end || '.example'`,
  "verifications.status": `case when ${LAPSED} then 'expired' else status end`,
  "receipts.check_at": `case when ${later("accepted_at")} > now() - interval '3 days' then ${later("check_at")} end`,
};

/** A column's value in a copy that is `shift` milliseconds later: ids hold their time, and hashes must differ. */
function shifted(name: string, type: string): string {
  const column = `"${name}"`;
  if (type.startsWith("timestamp")) return later(column);
  if (/(?<!sender)_hash$|^provider_message_id$/.test(name))
    return `to_hex(hashtextextended(${column}, shift)) || left(${column}, 6)`;
  return type === "uuid" ? `(lpad(to_hex(${name}_time + shift), 12, '0') || ${name}_rest)::uuid` : column;
}

export interface Spread {
  size: number;
  spanDays: number;
  /** Older copies get no content. */
  contentDays?: number;
}

/** Replaces a table's rows by copies of them at even steps in time. Rows of a table truncated in the same transaction need no WAL. */
async function multiply(
  sql: postgres.Sql,
  table: string,
  { size, spanDays, contentDays = spanDays }: Spread,
): Promise<void> {
  const copies = size / SAMPLE_SIZE;
  const step = Math.floor((spanDays * DAY) / (copies - 1));
  const columns = await sql`select column_name as name, data_type as type from information_schema.columns
    where table_schema = current_schema() and table_name = ${table} order by ordinal_position`;
  const indexes =
    await sql`select indexrelid::regclass::text as name, pg_get_indexdef(indexrelid) as definition, indisprimary as is_key
    from pg_index where indrelid = ${table}::regclass`;
  const idParts = columns
    .filter(({ type }) => type === "uuid")
    .map(({ name }) => {
      const hex = `replace(${name}::text, '-', '')`;
      return `('x' || left(${hex}, 12))::bit(48)::bigint as ${name}_time, substr(${hex}, 13) as ${name}_rest`;
    });
  const first = table === "contents" ? Math.ceil((copies - 1) * (1 - contentDays / spanDays)) : 0;
  const values = columns.map(({ name, type }) => REPLACED[`${table}.${name}`] ?? shifted(name, type));
  await sql.begin((tx) =>
    tx.unsafe(
      [
        `create temporary table sample on commit drop as select *, ${idParts} from ${table} order by 1`,
        `truncate ${table}`,
        `alter table ${table} disable trigger user`,
        ...indexes.map(({ name, is_key }) =>
          is_key ? `alter table ${table} drop constraint ${name}` : `drop index ${name}`,
        ),
        `insert into ${table} select copy.* from (
          select shift, shift * interval '1 millisecond' as gap
          from generate_series(${step * first}::bigint, ${step * (copies - 1)}, ${step}) shift offset 0
        ) steps, lateral (select ${values} from sample offset 0) copy`,
        ...indexes.map(({ name, definition, is_key }) =>
          is_key ? `${definition}; alter table ${table} add primary key using index ${name}` : definition,
        ),
        `alter table ${table} enable trigger user`,
      ].join(";"),
    ),
  );
}

/** Turns a sample, written `spanDays` ago by any release, into a ledger that reaches up to now. */
export async function copySample({ url }: Pick<Ledger, "url">, spread: Spread): Promise<void> {
  const loader = postgres(url, { max: 2, onnotice: () => undefined });
  await rateOf(COPIED.length, 2, (index) => multiply(loader, COPIED[index] ?? "", spread));
  // Afterwards, since no page is marked as visible to all while another load is open.
  await rateOf(COPIED.length, 2, (index) => loader.unsafe(`vacuum analyze ${COPIED[index]}`));
  await loader.end();
}

/** As the pass does after an upgrade, but without its rests, and each week on one of two connections. */
async function countHistory({ url }: Ledger): Promise<void> {
  const sql = postgres(url, { max: 1 });
  await sql`insert into stale_periods (period)
    select generate_series(period_of(min(started_at)), period_of(now())) from attempts`;
  const settings = resolveSettings(
    { from: "shop@example.com", providers: { main: { type: "sandbox" } } },
    environmentFor(url),
  );
  const { ctx, close } = await openRuntime(settings, { clock: systemClock, log: createLog("silent") });
  const periods = [...new Set(await readStalePeriods(ctx))];
  const weekOf = (period: number): number => Math.floor((period * PERIOD_MS) / SUMS.weeks.ms);
  const weeks = [...new Set(periods.map((period) => weekOf(period)))];
  await transact(ctx, (tx) => compareContents(tx, LARGE_SIZE));
  await rateOf(weeks.length, 2, async (index) => {
    for (const period of periods.filter((one) => weekOf(one) === weeks[index]))
      await transact(ctx, (tx) => recount(tx, period));
  });
  await close();
  await sql`vacuum analyze stale_periods, message_counts, domain_counts, domain_days, domain_weeks, tallies, content_repeats, uncompared`;
  await sql.end();
}

/**
 * Messages up to now: a sample that the engine wrote, with all its rows copied at even steps in time. It has a server of
 * its own, which is set for loading and then restarted with the default settings.
 */
export async function largeLedger(): Promise<Ledger> {
  const server = await startPostgres();
  process.on("exit", server.stop);
  const restartWith = async (statements: string[]): Promise<void> => {
    const admin = postgres(server.url, { max: 1 });
    for (const statement of statements) await admin.unsafe(statement);
    await admin.end();
    server.halt("fast");
    server.start();
  };
  const startedAt = now();
  await restartWith(Object.entries(WHILE_LOADING).map(([name, value]) => `alter system set ${name} = '${value}'`));
  const ledger = await createDatabase({ serverUrl: server.url });
  await writeSample(ledger.url, Date.now() - SPAN_DAYS * DAY - SAMPLE_MS);
  await copySample(ledger, { size: LARGE_SIZE, spanDays: SPAN_DAYS, contentDays: CONTENT_DAYS });
  const loadedAt = now();
  await countHistory(ledger);
  const countedAt = now();
  await restartWith(["alter system reset all"]);
  // Or the kernel would write the load out during the measurements.
  execFileSync("sync");
  console.log(
    `        loaded in ${whole((loadedAt - startedAt) / 1000)} s, and counted in ${whole((countedAt - loadedAt) / 1000)} s`,
  );
  const drop = async (): Promise<void> => {
    await ledger.sql.end();
    process.off("exit", server.stop);
    server.stop();
  };
  return { ...ledger, drop };
}
