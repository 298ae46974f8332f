import path from "node:path";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { packageRoot } from "@/lib/base/package-root";
import { type Db, lockName, query } from "./database";

/**
 * Brings the schema up to date, and gives the number of migrations that it ran. Drizzle's own migrator takes no lock
 * and does not notice a schema newer than the program.
 */
export async function migrate(db: Db, upTo?: number): Promise<number> {
  const known = readMigrationFiles({ migrationsFolder: path.join(packageRoot(), "drizzle") }).slice(0, upTo);
  return db.transaction(async (tx) => {
    await lockName(tx, "migrate");
    await tx.execute(sql`create table if not exists migrations (number integer primary key, hash text not null)`);
    const applied = await query(tx, sql`select number from migrations`);
    if (applied.length > known.length) {
      throw new Error(
        `The database has ${applied.length} migrations and this program knows ${known.length}: a newer Sendledger has run on it. Upgrade this one.`,
      );
    }
    for (const [number, migration] of [...known.entries()].slice(applied.length)) {
      for (const statement of migration.sql) await tx.execute(sql.raw(statement));
      await tx.execute(sql`insert into migrations values (${number}, ${migration.hash})`);
    }
    return known.length - applied.length;
  });
}
