import { sql } from "drizzle-orm";
import { type Db, query } from "@/db/database";
import { type Clock, SECOND } from "@/lib/base/clock";
import { ok, problem, warning } from "@/lib/providers/common/findings";
import type { Finding } from "@/lib/providers/provider";

const OLDEST_POSTGRES = 15;
/** Well inside the 30 seconds by which a lease outlasts its request. */
const MOST_SKEW_MS = 5 * SECOND;

interface Server {
  major: number;
  durable: boolean;
  readOnly: boolean;
  now: number;
}

function serverFinding({ major, durable, readOnly }: Server): Finding {
  if (major < OLDEST_POSTGRES) {
    return problem("database", `Postgres ${major} is too old.`, `Upgrade to ${OLDEST_POSTGRES} or later.`);
  }
  if (readOnly) return problem("database", "The database is read-only.", "Point DATABASE_URL at the primary.");
  if (durable) return ok("database", `Postgres ${major} answers, and commits to disk.`);
  const summary = "Postgres does not wait for the disk, so a crash can forget that a mail was sent.";
  return warning("database", summary, "Turn fsync and synchronous_commit on.");
}

/** Processes time each other's leases by their own clocks. The database's clock is the one that they can all see. */
function clockFinding(skewMs: number): Finding {
  if (skewMs <= MOST_SKEW_MS) return ok("clock", "This machine's clock agrees with the database's.");
  const summary = `This machine's clock is ${Math.round(skewMs / SECOND)} s from the database's, so leases may end early or late.`;
  return problem("clock", summary, "Run NTP on both machines.");
}

export const embeddedFinding = (): Finding =>
  ok("database", "The embedded database commits to disk, and serves one process.");

export async function checkPostgres(db: Db, clock: Clock): Promise<Finding[]> {
  const before = clock.now();
  const [server] = await query<Server>(
    db,
    sql`select current_setting('server_version_num')::int / 10000 as major,
      current_setting('fsync') = 'on' and current_setting('synchronous_commit') <> 'off' as durable,
      current_setting('transaction_read_only') = 'on' as "readOnly",
      (extract(epoch from clock_timestamp()) * 1000)::float8 as now`,
  );
  if (!server) return [];
  // The database read its clock somewhere between our two readings.
  return [serverFinding(server), clockFinding(Math.max(before - server.now, server.now - clock.now()))];
}
