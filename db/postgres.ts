import { drizzle } from "drizzle-orm/postgres-js";
import postgres from "postgres";
import type { Database } from "./database";
import { watchForSilence } from "./silence";

const CHANNEL = "sendledger_work";
/** NOTIFY takes a server-wide lock at commit, so a burst of intake sends few. */
const NOTIFY_GAP_MS = 20;
const PING_TIMEOUT_MS = 3000;

export function openPostgres(url: string): Database {
  const pool = (max: number): postgres.Sql =>
    postgres(url, {
      max,
      // PgBouncer before 1.21 loses named statements in transaction mode.
      prepare: false,
      connect_timeout: 5,
      idle_timeout: 60,
      backoff: () => 0.25,
      onnotice: () => undefined,
      connection: { application_name: "sendledger" },
    });
  const main = pool(10);
  const reports = pool(4);

  // On a new connection, since the pools may be busy or hold dead ones.
  const ping = async (): Promise<void> => {
    const probe = pool(1);
    const end = (): Promise<void> => probe.end({ timeout: 0 });
    const timer = setTimeout(end, PING_TIMEOUT_MS);
    await probe`select 1`.finally(() => {
      clearTimeout(timer);
      return end();
    });
  };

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
    db: drizzle(main),
    reports: drizzle(reports),
    notify,
    listen: async (onNotice) => {
      await main.listen(CHANNEL, onNotice);
    },
    unlessSilent: watchForSilence(ping),
    close: async () => {
      clearTimeout(quiet);
      await Promise.all([main.end({ timeout: 5 }), reports.end({ timeout: 1 })]);
    },
  };
}
