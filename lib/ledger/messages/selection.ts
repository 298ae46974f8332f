import { and, eq, gte, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { array } from "@/db/database";
import { selections } from "@/db/schema/requests";
import { DAY } from "@/lib/base/clock";
import { Problem } from "@/lib/base/errors";
import { firstIdAt, newId } from "@/lib/base/ids";
import type { Context } from "../context";

// A preview saves the rows that it counted, and the action that follows takes no others.

export const SELECTION_LIFETIME_MS = DAY;

export const selectionInput = z
  .guid("must be the selection of a dry run")
  .optional()
  .describe("From a dry run. The action then takes only the rows that were counted, and skips any that changed since.");

export const selectionView = z
  .uuid()
  .nullable()
  .describe("For a dry run: pass it back within a day to act on exactly these rows.");

type Kind = (typeof selections.$inferSelect)["kind"];

export interface Selected {
  id: string;
  /** 0 where rows have none. */
  version?: number;
}

/** Gives the `selection` for a dry run's answer. */
export async function saveSelection({ db, clock }: Context, kind: Kind, rows: readonly Selected[]): Promise<string> {
  const id = newId(clock.now());
  const ids = array(
    rows.map((row) => row.id),
    "uuid",
  );
  const versions = array(
    rows.map((row) => row.version ?? 0),
    "int",
  );
  await db.insert(selections).values({ id, kind, ids, versions });
  return id;
}

/** A saved selection as a table of `id` and `version`, as in sql`id in (select id from ${selected})`. */
export async function openSelection({ db, clock }: Context, kind: Kind, id: string): Promise<SQL> {
  const fresh = gte(selections.id, firstIdAt(clock.now() - SELECTION_LIFETIME_MS));
  if ((await db.$count(selections, and(eq(selections.id, id), eq(selections.kind, kind), fresh))) === 0) {
    throw new Problem("invalid_field", "That preview is unknown, or more than a day old. Preview the action again.", {
      field: "selection",
    });
  }
  return sql`(select unnest(ids) as id, unnest(versions) as version from ${selections} where id = ${id}) as selected`;
}
