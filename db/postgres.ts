import { subscribe, unsubscribe } from "node:diagnostics_channel";
import postgres from "postgres";
import { readConnection } from "@/lib/settings/database";
import { type Database, quoted, READ_ONLY } from "./database";
import { withOneTrip } from "./one-trip";
import { watchForSilence } from "./silence";
import { defaultTls } from "./tls";

const CHANNEL = "sendledger_work";
const FAILED_QUERIES = "tracing:postgres:query:error";
/** NOTIFY takes a server-wide lock at commit, so a burst of intake sends few. */
const NOTIFY_GAP_MS = 20;
const PING_TIMEOUT_MS = 3000;
const REPORTS_SHARE = 0.3;

export async function openPostgres(databaseUrl: string, givenPoolSize?: number): Promise<Database> {
  const { url, schema, pooled, poolSize } = readConnection(databaseUrl, givenPoolSize);
  const ssl = await defaultTls(url);
  const pool = (max: number): postgres.Sql =>
    postgres(url, {
      max,
      // A pooler may lose prepared statements.
      prepare: false,
      // And it may never answer a query that follows another on a connection before that one's answer. The types lack this option.
      ...{ max_pipeline: 1 },
      ssl,
      connect_timeout: 5,
      idle_timeout: 60,
      backoff: () => 0.25,
      onnotice: () => undefined,
      connection: {
        application_name: "sendledger",
        // Times are read from their text, whatever style and zone the role prefers. PgBouncer carries these two.
        DateStyle: "ISO, MDY",
        TimeZone: "UTC",
        ...(schema && !pooled && { search_path: quoted(schema) }),
      },
    });

  /** On a new connection, since the pools may be busy or hold dead ones. */
  const ping = async (): Promise<unknown> => {
    const probe = pool(1);
    const end = (): Promise<void> => probe.end({ timeout: 0 });
    const timer = setTimeout(end, PING_TIMEOUT_MS);
    return probe`select`.finally(() => {
      clearTimeout(timer);
      return end();
    });
  };

  // One more listens, and one pings.
  const shared = poolSize - 2;
  const reports = pool(Math.floor(shared * REPORTS_SHARE));
  const main = pool(shared - reports.options.max);

  // After a failover the open connections still lead to the old primary. New ones find the new.
  const reconnectIfReadOnly = (failed: unknown): void => {
    const { error, database } = failed as { error: { code?: string }; database: string };
    if (error.code !== READ_ONLY || database !== main.options.database) return;
    for (const each of [main, reports]) each.close().catch(() => undefined);
  };
  subscribe(FAILED_QUERIES, reconnectIfReadOnly);

  let quiet: NodeJS.Timeout | undefined;
  let missed = false;
  const notify = (): void => {
    missed = quiet !== undefined;
    if (missed) return;
    main.notify(CHANNEL, "").catch(() => undefined);
    quiet = setTimeout(() => {
      quiet = undefined;
      if (missed) notify();
    }, NOTIFY_GAP_MS);
  };

  return {
    db: withOneTrip(main),
    reports: withOneTrip(reports),
    notify,
    listen: async (onNotice) => {
      if (!pooled) await main.listen(CHANNEL, onNotice);
    },
    unlessSilent: watchForSilence(ping),
    close: async () => {
      clearTimeout(quiet);
      unsubscribe(FAILED_QUERIES, reconnectIfReadOnly);
      await Promise.all([main.end({ timeout: 5 }), reports.end({ timeout: 1 })]);
    },
  };
}
