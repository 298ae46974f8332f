import { and, count, eq, ne, sql } from "drizzle-orm";
import { z } from "zod";
import { anyId } from "@/db/database";
import { bulkLifts, lifts } from "@/db/schema/lifts";
import { suppressions } from "@/db/schema/suppressions";
import { iso } from "@/lib/base/clock";
import { isId, newId } from "@/lib/base/ids";
import { noteInput } from "@/lib/base/parse";
import { apply } from "@/lib/ledger/apply";
import { type Context, report, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/lock";
import { blockedBy } from "./blocked";
import { matching, STATES, suppressionFilter } from "./filter";
import { mayLiftComplaints, queueProviderLifts } from "./lift";

const BATCH = 2000;

export const bulkLiftInput = z.strictObject({
  filter: suppressionFilter
    .extend({ ids: z.array(z.guid()).min(1).max(10_000).optional() })
    .refine((filter) => Object.keys(filter).length > 0, "must narrow the list, as by since, domain or diagnostic"),
  retry: z.boolean().default(false).describe("Then retry the messages that these entries blocked."),
  dryRun: z.boolean().default(false),
  note: noteInput,
});

export const bulkLiftView = z.object({
  id: z.uuid().nullable().describe("Null for a dry run, and if nothing matched."),
  lifted: z.int(),
  complaintsKept: z.int().describe("Entries that matched, but that only an admin may lift."),
  blockedMessages: z.int(),
});

export const bulkLiftProgressView = z.object({
  id: z.uuid(),
  state: z.enum(["running", "done"]),
  lifted: z.int(),
  liftedAtProviders: z.int(),
  keptByProviders: z.int().describe("A provider still lists these, so what they blocked is not retried."),
  bulkActionIds: z.array(z.uuid()).describe("The bulk actions that retry the blocked messages."),
});

export type BulkLiftView = z.output<typeof bulkLiftView>;
export type BulkLiftProgress = z.output<typeof bulkLiftProgressView>;

/** Lifts every match here at once. A background pass then tells the providers, and after that starts the retries. */
export async function bulkLift(
  ctx: Context,
  { filter, retry, dryRun, note }: z.output<typeof bulkLiftInput>,
): Promise<BulkLiftView> {
  const matches = and(STATES.standing, matching(ctx, filter), filter.ids && anyId(suppressions.id, filter.ids));
  const liftable = and(matches, mayLiftComplaints(ctx) ? undefined : ne(suppressions.reason, "complaint"));
  const preview = await report(ctx, async (reader): Promise<BulkLiftView> => {
    const lifted = await reader.db.$count(suppressions, liftable);
    const complaintsKept = (await reader.db.$count(suppressions, matches)) - lifted;
    return {
      id: null,
      lifted,
      complaintsKept,
      blockedMessages: await reader.db.$count(blockedBy(reader, liftable).as("blocked")),
    };
  });
  if (dryRun || preview.lifted === 0) return preview;

  return transact(ctx, async (tx) => {
    const { actor, clock, db } = tx;
    const id = newId(clock.now());
    const rows = await db
      .select({ id: suppressions.id })
      .from(suppressions)
      .where(liftable)
      .orderBy(suppressions.id)
      .for("update");
    await db.insert(bulkLifts).values({
      id,
      createdAt: clock.now(),
      actorKind: actor.kind,
      actorId: actor.id,
      actorName: actor.name,
      bulkActionIds: [],
    });
    for (let start = 0; start < rows.length; start += BATCH) {
      const ids = rows.slice(start, start + BATCH).map((row) => row.id);
      await apply(tx, { lift: ids });
      await queueProviderLifts(tx, ids, { id, retry });
    }
    const { reason, source, stream, domain, since = null, until = null } = filter;
    const detail = { lifted: rows.length, retry, reason, source, stream, domain, since: iso(since), until: iso(until) };
    await apply(tx, { audit: [{ action: "suppression.bulk_lift", subjectId: id, note, detail }] });
    return { ...preview, id, lifted: rows.length };
  });
}

export const keptByAProvider = sql<boolean>`${lifts.providers} @> '[{"lifted": false}]'`;

export async function bulkLiftProgress({ db }: Context, id: string): Promise<BulkLiftProgress> {
  const among = (condition: ReturnType<typeof sql>) => sql<number>`count(*) filter (where ${condition})::int`;
  const [row] = !isId(id)
    ? []
    : await db
        .select({
          bulkActionIds: bulkLifts.bulkActionIds,
          lifted: count(lifts.id),
          liftedAtProviders: among(sql`${lifts.dueAt} is null and not ${keptByAProvider}`),
          keptByProviders: among(sql`${lifts.dueAt} is null and ${keptByAProvider}`),
          waiting: among(sql`${lifts.dueAt} is not null or ${lifts.retryWaiting}`),
        })
        .from(bulkLifts)
        .leftJoin(lifts, eq(lifts.bulkLiftId, bulkLifts.id))
        .where(eq(bulkLifts.id, id))
        .groupBy(bulkLifts.id);
  if (!row) throw noSuch("bulk lift");
  const { waiting, ...progress } = row;
  return { id, state: waiting > 0 ? "running" : "done", ...progress };
}
