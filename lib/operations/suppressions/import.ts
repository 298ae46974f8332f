import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { array, query } from "@/db/database";
import { rowReader } from "@/db/rows";
import { type ImportRow, type SuppressionRow, suppressionImports, suppressions } from "@/db/schema/suppressions";
import { maskAddress } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { newId } from "@/lib/base/ids";
import { flagInput } from "@/lib/base/parse";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { suppressionReason } from "@/lib/ledger/suppressions/suppression-view";
import { type NewSuppression, type StoredAddress, storedAddress } from "@/lib/ledger/suppressions/write-suppressions";
import { type Cause, causesOf, repeats } from "@/lib/policy/suppression";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { STATES } from "./filter";
import type { Skip } from "./read-reason";
import type { ListEntry } from "./read-row";

/** Small enough that a request which arrives meanwhile waits for tens of milliseconds. */
const BATCH = 1000;
const MOST_PROBLEMS = 1000;
const SAMPLE_ROWS = 10;

const columnName = z.union([z.string(), z.int()]);

export const importView = z
  .object({
    id: z.uuid().nullable().describe("Null for a dry run."),
    added: z.int(),
    skipped: z
      .int()
      .describe(
        "Rows that added no entry: problems, those in good standing, repeats, and entries that were already there.",
      ),
    causesAdded: z.int().describe("Of the skipped, those kept as a further cause of an entry that was there."),
    inGoodStanding: z.int().describe("Of the skipped, those with a status such as `subscribed` or `active`."),
    addedByReason: z.partialRecord(suppressionReason, z.int()),
    problemCount: z.int(),
    problems: z
      .array(z.object({ line: z.int(), message: z.string() }))
      .describe(
        "The first 1,000. A line that was guessed to be a title or a header is listed too, and counts as no row.",
      ),
    columns: z
      .object({ address: columnName.nullable(), reason: columnName.nullable() })
      .describe("The columns that were read: a header's name, or a number from 1."),
    availableColumns: z.array(columnName),
    sample: z
      .array(
        z.object({
          line: z.int(),
          address: z.string().nullable().describe("Masked for a provider's list."),
          reason: suppressionReason.nullable(),
          stream: z.string().nullable(),
          problem: z.string().nullable(),
        }),
      )
      .describe(`The first ${SAMPLE_ROWS} rows, as they were read.`),
  })
  .meta({ id: "ImportResult" });
export type ImportResult = z.output<typeof importView>;

/** A row's entry, or why it stands for none. */
export interface ReadLine {
  line: number;
  entry: ListEntry | Skip;
}

export interface List extends Pick<ImportRow, "source" | "name" | "digest" | "totalRows"> {
  lines: AsyncIterable<ReadLine[]>;
}

export const importChoices = z.strictObject({
  dryRun: flagInput,
  reference: z
    .guid()
    .optional()
    .describe("A UUID of your own, by which to know it in the list of imports while it runs."),
});

export interface ImportOptions extends z.output<typeof importChoices> {
  /** Aborts when the caller has gone. */
  signal?: AbortSignal;
}

interface Run {
  id: string;
  list: List;
  result: ImportResult;
  /** The earlier imports of the same list. */
  sameList: string[];
  /** For each address and stream, the reasons of the rows that were taken and that the table does not show. */
  unstored: Map<string, SuppressionReason[]>;
}

/** A row, ready to be written. */
type Entry = NewSuppression & { address: StoredAddress };

function entryOf({ vault }: Context, { id, list }: Run, { address, reason, stream, diagnostic }: ListEntry): Entry {
  return { address: storedAddress(vault, address), reason, stream, diagnostic, source: list.source, importId: id };
}

/** One look-up for each address: given `= any` of so many, the planner reads the whole table for every batch. */
async function standingAt({ db }: Context, hashes: readonly string[]): Promise<SuppressionRow[]> {
  const rows = await query(
    db,
    sql`select found.* from unnest(${array([...new Set(hashes)], "text")}) as hash,
      lateral (select * from ${suppressions} where address_hash = hash and ${STATES.standing} offset 0) as found`,
  );
  return rows.map(rowReader(suppressions));
}

/** Counts a batch, and gives its rows that make an entry or a further cause. */
async function newsIn(ctx: Context, run: Run, batch: readonly Entry[]): Promise<Entry[]> {
  const { id: importId, list, result, sameList, unstored } = run;
  const rows = await standingAt(
    ctx,
    batch.map(({ address }) => address.hash),
  );
  const standing = new Map(rows.map((row) => [row.addressHash + (row.stream ?? ""), causesOf(row)]));
  return batch.filter(({ address, reason, stream }) => {
    const key = address.hash + (stream ?? "");
    const [known, taken] = [standing.get(key) ?? [], unstored.get(key) ?? []];
    const cause: Cause = { reason, source: list.source, importId, messageId: null, diagnostic: null, createdAt: 0 };
    const isNews = !taken.includes(reason) && !known.some((other) => repeats(cause, other, sameList));
    const reasons = [...taken, ...known.map((other) => other.reason)];
    if (isNews && (reasons.length === 0 || (reason === "complaint" && !reasons.includes(reason)))) {
      result.added++;
      result.addedByReason[reason] = (result.addedByReason[reason] ?? 0) + 1;
    } else {
      result.skipped++;
      if (isNews) result.causesAdded++;
    }
    if (isNews) unstored.set(key, [...taken, reason]);
    return isNews;
  });
}

/** Commits a batch with the import's progress. One long transaction would stop vacuum. */
async function store(
  ctx: Context,
  run: Run,
  news: readonly Entry[],
  state: "running" | "done",
  onWriting?: () => void,
): Promise<void> {
  const { id: importId, result } = run;
  const { added, causesAdded, skipped } = result;
  await transact(ctx, async (tx) => {
    const running = await tx.db
      .update(suppressionImports)
      .set({ added, causesAdded, skipped, state, progressedAt: tx.clock.now() })
      .where(and(eq(suppressionImports.id, importId), eq(suppressionImports.state, "running")))
      .returning({ id: suppressionImports.id });
    if (running.length === 0) throw new Problem("wrong_state", "Someone undid this import while it ran.");
    onWriting?.();
    await apply(tx, { suppress: news, quiet: true });
  });
  run.unstored.clear();
}

function note({ result, list }: Run, { line, entry }: ReadLine): void {
  const [read, skip] = "skip" in entry ? [null, entry] : [entry, null];
  if (skip && skip.skip !== "subscribed" && result.problems.length < MOST_PROBLEMS)
    result.problems.push({ line, message: skip.message });
  if (skip?.skip === "title") return;
  if (result.sample.length < SAMPLE_ROWS) {
    // The caller has the file, but may not see the addresses that a provider holds.
    const address = read && (list.source === "provider" ? maskAddress(read.address.folded) : read.address.folded);
    const problem = skip?.message ?? null;
    result.sample.push({ line, address, reason: read?.reason ?? null, stream: read?.stream ?? null, problem });
  }
  if (!skip) return;
  result.skipped++;
  result[skip.skip === "problem" ? "problemCount" : "inGoodStanding"]++;
}

export function stopIfGone(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new Problem("wrong_state", "The import was stopped, because its request was given up.");
}

async function readThrough(ctx: Context, run: Run, { dryRun, signal }: ImportOptions): Promise<void> {
  const finish = async (batch: Entry[], state: "running" | "done", onWriting?: () => void): Promise<void> => {
    stopIfGone(signal);
    const news = await newsIn(ctx, run, batch);
    if (!dryRun) await store(ctx, run, news, state, onWriting);
  };
  const batch: Entry[] = [];
  let count = 0;
  let last = Promise.resolve();
  try {
    for await (const lines of run.list.lines) {
      for (const read of lines) {
        note(run, read);
        if (!("skip" in read.entry)) batch.push(entryOf(ctx, run, read.entry));
      }
      count += lines.length;
      if (count < BATCH) continue;
      count = 0;
      await last;
      // The next batch is read and sealed during this one's insert. Any sooner, that would delay the short statements.
      await new Promise<void>((readOn) => {
        last = finish(batch.splice(0), "running", readOn);
        last.then(readOn, readOn);
      });
    }
  } finally {
    await last;
  }
  await finish(batch, "done");
}

function begin(ctx: Context, { id, list: { lines, ...list } }: Run, reference?: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const now = tx.clock.now();
    const progress = { state: "running", progressedAt: now, added: 0, causesAdded: 0, skipped: 0 } as const;
    await tx.db
      .insert(suppressionImports)
      .values({ id, createdAt: now, actorName: tx.actor.name, reference, ...list, ...progress });
    const detail = { source: list.source, rows: list.totalRows };
    await apply(tx, { audit: [{ action: "suppression.import", subjectId: id, detail }] });
  });
}

/** Adds a list's entries. If it breaks off, what it added stays, and importing the list again adds the rest. */
export async function importList(ctx: Context, list: List, options: ImportOptions): Promise<ImportResult> {
  const id = newId(ctx.clock.now());
  const earlier = await ctx.db
    .select({ id: suppressionImports.id })
    .from(suppressionImports)
    .where(eq(suppressionImports.digest, list.digest));
  const result: ImportResult = {
    id: options.dryRun ? null : id,
    added: 0,
    skipped: 0,
    causesAdded: 0,
    inGoodStanding: 0,
    addedByReason: {},
    problemCount: 0,
    problems: [],
    columns: { address: null, reason: null },
    availableColumns: [],
    sample: [],
  };
  const run: Run = { id, list, result, sameList: earlier.map((row) => row.id), unstored: new Map() };
  if (!options.dryRun) await begin(ctx, run, options.reference);
  try {
    await readThrough(ctx, run, options);
    return result;
  } catch (error) {
    await ctx.db
      .update(suppressionImports)
      .set({ state: "stopped" })
      .where(and(eq(suppressionImports.id, id), eq(suppressionImports.state, "running")));
    throw error;
  }
}
