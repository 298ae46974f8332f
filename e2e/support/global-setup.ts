import { migrate } from "../../db/migrate";
import { openPostgres } from "../../db/postgres";
import { startPostgres } from "../../scripts/postgres.js";
import { createDatabase } from "./product";

/** `npm test` brings a Postgres server. Run alone, the browser tests start their own. */
export default async function setup() {
  const server = process.env.TEST_DATABASE_URL
    ? undefined
    : await startPostgres({ fsync: "off", full_page_writes: "off" });
  process.env.TEST_DATABASE_URL ??= server.url;
  const url = await createDatabase();
  const template = await openPostgres(url);
  await migrate(template.db).finally(template.close);
  process.env.TEMPLATE_DATABASE = new URL(url).pathname.slice(1);
  return () => server?.stop();
}
