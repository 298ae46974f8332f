import { sql } from "drizzle-orm";
import { lockName, query } from "@/db/database";
import type { Context } from "@/lib/ledger/context";
import { LAST_ID } from "@/lib/ledger/counts/periods";
import { repeatsAmong } from "@/lib/reports/duplicates";

/** Brings `content_repeats` forward by at most `size` messages, in the caller's transaction, and gives their number. */
export async function compareContents({ db }: Context, size: number): Promise<number> {
  // The trigger that mends the table when messages are removed takes this too.
  await lockName(db, "content_repeats");
  const [mark] = await query<{ first: string }>(
    db,
    sql`with taken as (delete from uncompared returning first_id) select first_id as first from taken order by 1 limit 1`,
  );
  if (!mark) return 0;
  const [batch] = await query<{ count: number; next: string | null }>(
    db,
    sql`select least(count(*), ${size})::int as count, (array_agg(id order by id))[${size + 1}] as next
      from (select id from messages where id >= ${mark.first} order by id limit ${size + 1}) some_ids`,
  );
  const inBatch = sql`id >= ${mark.first} and id < ${batch?.next ?? LAST_ID}`;
  await db.execute(sql`insert into content_repeats ${repeatsAmong(inBatch)}
    on conflict (id) do update set previous_id = excluded.previous_id where content_repeats.previous_id <> excluded.previous_id`);
  if (batch?.next) await db.execute(sql`insert into uncompared values (${batch.next})`);
  return batch?.count ?? 0;
}
