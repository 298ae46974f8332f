import { setImmediate as breathe } from "node:timers/promises";
import { and } from "drizzle-orm";
import { z } from "zod";
import { anyText } from "@/db/database";
import { type SuppressionRow, suppressions } from "@/db/schema/suppressions";
import { parseAddress } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { newId } from "@/lib/base/ids";
import { storableBody } from "@/lib/base/redact";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { isReadError } from "@/lib/providers/provider";
import { streamFault } from "./add";
import { STATES } from "./filter";
import { listRateLimiter } from "./rate-limiter";
import { readList } from "./read-list";
import { type ListEntry, readRow } from "./read-row";
import { suppressionReason } from "./view";

const BATCH = 2000;
const MOST_PROBLEMS = 1000;

export const importView = z
  .object({
    added: z.int(),
    skipped: z.int().describe("Rows that added nothing: problems, repeats, and entries that were already there."),
    addedByReason: z.partialRecord(suppressionReason, z.int()),
    problemCount: z.int(),
    problems: z.array(z.object({ line: z.int(), message: z.string() })).describe("The first 1,000."),
  })
  .meta({ id: "ImportResult" });
export type ImportResult = z.output<typeof importView>;

type Reading = AsyncIterable<{ line: number; entry: ListEntry | string }>;

/** Leaves out entries that already stand, or that `seen` has had. A complaint is news beside any lesser entry. */
async function newAmong(
  { db, vault }: Context,
  entries: ListEntry[],
  seen: Map<string, SuppressionReason>,
): Promise<ListEntry[]> {
  const hashes = entries.map(({ address }) => vault.hash("address", address.folded));
  const standing = await db
    .select({ hash: suppressions.addressHash, stream: suppressions.stream, reason: suppressions.reason })
    .from(suppressions)
    .where(and(STATES.standing, anyText(suppressions.addressHash, hashes)));
  const isNews = (hash: string | undefined, { stream, reason }: Pick<ListEntry, "stream" | "reason">): boolean => {
    const key = `${hash}${stream ?? ""}`;
    const earlier = seen.get(key);
    if (earlier && (earlier === "complaint" || reason !== "complaint")) return false;
    seen.set(key, reason);
    return true;
  };
  for (const entry of standing) isNews(entry.hash, entry);
  return entries.filter((entry, index) => isNews(hashes[index], entry));
}

/** Each batch commits by itself, as one long transaction would stop vacuum. After a failure, importing again adds the rest. */
async function importEntries(
  ctx: Context,
  reading: Reading,
  source: SuppressionRow["source"],
  dryRun: boolean,
): Promise<ImportResult> {
  const result: ImportResult = { added: 0, skipped: 0, addedByReason: {}, problemCount: 0, problems: [] };
  const importId = newId(ctx.clock.now());
  const seen = new Map<string, SuppressionReason>();

  const store = async (batch: ListEntry[]): Promise<void> => {
    const fresh = await newAmong(ctx, batch, seen);
    result.added += fresh.length;
    result.skipped += batch.length - fresh.length;
    for (const { reason } of fresh) result.addedByReason[reason] = (result.addedByReason[reason] ?? 0) + 1;
    if (dryRun) return;
    // The table remembers them from here on.
    seen.clear();
    if (fresh.length === 0) return;
    const audit = [{ action: "suppression.import", subjectId: importId, detail: { source, added: fresh.length } }];
    await transact(ctx, (tx) => apply(tx, { suppress: fresh.map((entry) => ({ ...entry, source })), audit }));
  };

  const batch: ListEntry[] = [];
  for await (const { line, entry } of reading) {
    if (typeof entry !== "string") batch.push(entry);
    else {
      result.skipped++;
      if (++result.problemCount <= MOST_PROBLEMS) result.problems.push({ line, message: entry });
    }
    if (batch.length === BATCH) await store(batch.splice(0));
  }
  await store(batch);
  return result;
}

async function* fileEntries(ctx: Context, bytes: Buffer, fallback: SuppressionReason): Reading {
  for await (const { line, row } of readList(bytes)) {
    // The engine shares this event loop, and parsing a large file never waits for anything.
    if (line % BATCH === 0) await breathe();
    const entry = readRow(row, fallback);
    yield { line, entry: (typeof entry !== "string" && streamFault(ctx, entry.stream)) || entry };
  }
}

export async function importFile(
  ctx: Context,
  bytes: Buffer,
  { dryRun, reason }: { dryRun: boolean; reason: SuppressionReason },
): Promise<ImportResult> {
  // Read to its end once before writing, so that a file which breaks off imports nothing.
  if (!dryRun) for await (const { line } of readList(bytes)) if (line % BATCH === 0) await breathe();
  return importEntries(ctx, fileEntries(ctx, bytes, reason), "import", dryRun);
}

async function* providerEntries(ctx: Context, name: string): Reading {
  const provider = ctx.providers.get(name);
  if (!provider) throw new Problem("not_found", "There is no provider of that name.");
  if (!provider.suppressions) throw new Problem("wrong_state", `${name} keeps no suppression list that can be read.`);
  let line = 0;
  try {
    for await (const { address: text, reason, diagnostic } of provider.suppressions.list(
      listRateLimiter(ctx, provider),
    )) {
      const address = parseAddress(text);
      yield {
        line: ++line,
        entry: address ? { address, reason, diagnostic, stream: null } : "This is not one usable email address.",
      };
    }
  } catch (error) {
    if (!isReadError(error)) throw error;
    const why = storableBody(error.message, provider.secrets);
    throw new Problem("upstream_failed", `${name} did not give its whole list, so try again: ${why}`, {
      retryAfterMs: error.waitMs ?? undefined,
    });
  }
}

/** Copies a provider's own list, so that mail which it would drop is stopped here, where a person can see why. */
export function importFromProvider(ctx: Context, name: string, { dryRun }: { dryRun: boolean }): Promise<ImportResult> {
  return importEntries(ctx, providerEntries(ctx, name), "provider", dryRun);
}
