import { startPostgres } from "../../scripts/postgres.js";

/** `npm test` brings a Postgres server. Run alone, the browser tests start their own. */
export default async function setup() {
  if (process.env.TEST_DATABASE_URL) return;
  const server = await startPostgres({ fsync: "off", full_page_writes: "off" });
  process.env.TEST_DATABASE_URL = server.url;
  return () => server.stop();
}
