import { type SQL, sql } from "drizzle-orm";
import { query } from "@/db/database";
import { filterCondition, messageFilter } from "@/lib/intake/messages/filter";
import type { Context } from "@/lib/ledger/context";
import { epochMs } from "./window";

export interface Affected {
  people: number;
  since: number;
  /** The page that lists their mail. */
  path?: string;
}

export const pathTo = (page: string, filter: Record<string, string>): string =>
  `${page}?${new URLSearchParams(filter)}`;

export async function peopleWhere(
  { db, clock }: Context,
  where: SQL | undefined,
  since: SQL = sql`changed_at`,
): Promise<Affected> {
  const [row] = await query<{ people: number; since: number | null }>(
    db,
    sql`select count(distinct address_hash collate "C")::int as people, ${epochMs(sql`min(${since})`)} as since from deliveries where ${where}`,
  );
  return { people: row?.people ?? 0, since: row?.since ?? clock.now() };
}

/** Counts with the filter of `GET /messages` that it links to, so the number and the list cannot differ. */
export async function affected(ctx: Context, filter: Record<string, string>, since?: SQL): Promise<Required<Affected>> {
  const found = await peopleWhere(ctx, filterCondition(ctx, messageFilter.parse(filter)), since);
  return { ...found, path: pathTo("/messages", filter) };
}
