import { and, countDistinct, sql } from "drizzle-orm";
import { z } from "zod";
import { anyId } from "@/db/database";
import type { AuditDetail } from "@/db/schema/audit";
import { bulkLifts } from "@/db/schema/lifts";
import { suppressions } from "@/db/schema/suppressions";
import { iso } from "@/lib/base/clock";
import { newId } from "@/lib/base/ids";
import { noteInput } from "@/lib/base/parse";
import { apply } from "@/lib/ledger/apply";
import { type Context, report, transact } from "@/lib/ledger/context";
import { openSelection, saveSelection, selectionInput, selectionView } from "@/lib/ledger/messages/selection";
import { suppressionReason } from "@/lib/ledger/suppressions/suppression-view";
import { type Cause, causesOf, OPT_OUTS } from "@/lib/policy/suppression";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { blockedBy, freedBy } from "./blocked";
import { matching, matchingCauses, STATES, suppressionFilter } from "./filter";
import { LARGE_LIFT } from "./large-lift";
import { mayLiftComplaints, queueProviderLifts } from "./lift";
import { retryInBulk } from "./retry-freed";

const BATCH = 2000;

export const liftChoices = z.strictObject({
  retry: z.boolean().default(false).describe("Then retry the messages that these entries blocked."),
  dryRun: z.boolean().default(false),
  selection: selectionInput,
  note: noteInput,
});

export const bulkLiftInput = liftChoices.extend({
  filter: suppressionFilter
    .extend({ ids: z.array(z.guid()).min(1).max(10_000).optional() })
    .refine((filter) => Object.keys(filter).length > 0, "must narrow the list, as by since, domain or diagnostic"),
});
type Input = z.output<typeof bulkLiftInput>;

export const bulkLiftView = z.object({
  id: z.uuid().nullable().describe("Null for a dry run, and if nothing matched."),
  lifted: z.int().describe("Entries that no longer stand."),
  keptForOtherCauses: z.int().describe("Entries that lose the causes which match, and go on standing for others."),
  byReason: z.partialRecord(suppressionReason, z.int()).describe("The causes that it lifts."),
  complaintsKept: z
    .int()
    .describe("Entries whose complaint matched and stays: the filter does not name it, or the caller is no admin."),
  unsubscribesKept: z.int().describe("Entries whose unsubscribe matched and stays: the filter does not name it."),
  changed: z.int().describe("Entries of the selection that have changed since, and are left as they are."),
  blockedMessages: z.int(),
  selection: selectionView,
});
export type BulkLiftView = z.output<typeof bulkLiftView>;

interface Match {
  id: string;
  version: number;
  /** The reasons of the matching causes that are lifted, and of those that are spared. */
  going: SuppressionReason[];
  spared: SuppressionReason[];
  isWhole: boolean;
}

/** A person's own "no" is lifted only by a filter that names it: by its reason, its import or its entry's id. */
function sparedReasons(ctx: Context, { reason, importId, ids }: Input["filter"]): readonly SuppressionReason[] {
  if (!(reason || importId || ids)) return OPT_OUTS;
  return mayLiftComplaints(ctx) ? [] : ["complaint"];
}

/** An import told neither the app nor a provider of its entries, so taking them back tells neither. */
const isUndo = ({ filter }: Input): boolean => filter.importId !== undefined;

/** The standing entries with a cause that matches. With a selection, those of it that have not changed. */
async function findMatches(ctx: Context, { filter, selection }: Input): Promise<{ matches: Match[]; changed: number }> {
  const selected = selection ? await openSelection(ctx, "suppressions", selection) : undefined;
  const within =
    selected && sql`(${suppressions.id}, ${suppressions.version}) in (select id, version from ${selected})`;
  const rows = await ctx.db
    .select({
      id: suppressions.id,
      version: suppressions.version,
      reasons: sql<SuppressionReason[]>`case when causes is null then array[reason]
        else array(select causes -> (place - 1) ->> 'reason' from unnest(${matchingCauses(filter)}) as place) end`,
      causeCount: sql<number>`coalesce(jsonb_array_length(causes) + (causes -> 0 ->> 'reason' <> reason)::int, 1)`,
    })
    .from(suppressions)
    .where(and(STATES.standing, matching(ctx, filter), filter.ids && anyId(suppressions.id, filter.ids), within))
    .orderBy(suppressions.id);
  const sparing = sparedReasons(ctx, filter);
  const matches = rows.map(({ id, version, reasons, causeCount }): Match => {
    const going = reasons.filter((reason) => !sparing.includes(reason));
    const spared = reasons.filter((reason) => sparing.includes(reason));
    return { id, version, going, spared, isWhole: going.length === causeCount };
  });
  return { matches, changed: selected ? (await ctx.db.$count(selected)) - matches.length : 0 };
}

const idsOf = (rows: readonly { id: string }[]): string[] => rows.map(({ id }) => id);
const losesACause = ({ going }: Match): boolean => going.length > 0;

async function count(ctx: Context, matches: readonly Match[], changed: number): Promise<BulkLiftView> {
  const whole = matches.filter(({ isWhole }) => isWhole);
  const blocked = blockedBy(ctx, anyId(suppressions.id, idsOf(whole))).as("blocked");
  const [messages] = await ctx.db.select({ count: countDistinct(blocked.id) }).from(blocked);
  const byReason: BulkLiftView["byReason"] = {};
  for (const { going } of matches) for (const reason of going) byReason[reason] = (byReason[reason] ?? 0) + 1;
  const keeping = (reason: SuppressionReason): number => matches.filter(({ spared }) => spared.includes(reason)).length;
  return {
    id: null,
    lifted: whole.length,
    keptForOtherCauses: matches.filter(losesACause).length - whole.length,
    byReason,
    complaintsKept: keeping("complaint"),
    unsubscribesKept: keeping("unsubscribe"),
    changed,
    blockedMessages: messages?.count ?? 0,
    selection: null,
  };
}

/** Lifts the matching causes of a batch, and gives the matches that were still as they had been read. */
async function liftBatch(tx: Context, bulkLiftId: string, batch: readonly Match[], input: Input): Promise<Match[]> {
  const { filter, retry } = input;
  const versions = new Map(batch.map(({ id, version }) => [id, version]));
  const locked = await tx.db
    .select({ entry: suppressions, places: matchingCauses(filter) })
    .from(suppressions)
    .where(and(anyId(suppressions.id, idsOf(batch)), STATES.standing))
    .orderBy(suppressions.id)
    .for("update");
  const sparing = sparedReasons(tx, filter);
  const lift = locked
    .filter(({ entry }) => entry.version === versions.get(entry.id))
    .map(({ entry, places }) => {
      const matched = places.map((place) => entry.causes?.[place - 1]);
      const stays = (cause: Cause): boolean => !matched.includes(cause) || sparing.includes(cause.reason);
      return { entry, keeping: entry.causes ? causesOf(entry).filter(stays) : [] };
    });
  await apply(tx, { lift, quiet: isUndo(input) });

  const ids = (whole: boolean): string[] =>
    lift.filter(({ keeping }) => (keeping.length === 0) === whole).map(({ entry }) => entry.id);
  await queueProviderLifts(tx, ids(true), { bulkLiftId, retry, atProviders: !isUndo(input) });
  await apply(tx, {
    audit: ids(false).map((subjectId) => ({ action: "suppression.lift_cause", subjectId, detail: { bulkLiftId } })),
  });
  // What is left of an entry may be an unsubscribe, which lets a verification through.
  if (retry) await retryInBulk(tx, bulkLiftId, await freedBy(tx, anyId(suppressions.id, ids(false))));
  const taken = new Set(lift.map(({ entry }) => entry.id));
  return batch.filter(({ id }) => taken.has(id));
}

function detailOf({ filter, retry }: Input, { lifted, keptForOtherCauses }: BulkLiftView): AuditDetail {
  const { reason, source, stream, domain, importId, since = null, until = null } = filter;
  const times = { since: iso(since), until: iso(until) };
  return { lifted, keptForOtherCauses, retry, reason, source, stream, domain, importId, ...times };
}

/** Lifts the causes that match, here and at once. A pass then tells the providers, and after that starts the retries. */
export async function bulkLift(ctx: Context, input: Input): Promise<BulkLiftView> {
  if (input.dryRun) {
    const { matches, changed } = await report(ctx, (reader) => findMatches(reader, input));
    const preview = await report(ctx, (reader) => count(reader, matches, changed));
    return { ...preview, selection: await saveSelection(ctx, "suppressions", matches) };
  }

  return transact(ctx, async (tx) => {
    const { actor, clock, db } = tx;
    const { matches, changed } = await findMatches(tx, input);
    const liftable = matches.filter(losesACause);
    if (liftable.length === 0) return count(tx, matches, changed);

    const id = newId(clock.now());
    await db.insert(bulkLifts).values({
      id,
      createdAt: clock.now(),
      actorKind: actor.kind,
      actorId: actor.id,
      actorName: actor.name,
      bulkActionIds: [],
      listsToRead: !isUndo(input) && liftable.length > LARGE_LIFT,
    });
    const taken: Match[] = [];
    for (let start = 0; start < liftable.length; start += BATCH)
      taken.push(...(await liftBatch(tx, id, liftable.slice(start, start + BATCH), input)));
    const spared = matches.filter((match) => !losesACause(match));
    const result = await count(tx, taken.concat(spared), changed + liftable.length - taken.length);
    const audit = [
      { action: "suppression.bulk_lift", subjectId: id, note: input.note, detail: detailOf(input, result) },
    ];
    await apply(tx, { audit });
    return { ...result, id };
  });
}
