import type { DeliveryRow } from "@/db/schema/messages";
import { countAcceptances, isPlainAcceptance, writeAcceptances } from "@/lib/ledger/accept";
import { apply } from "@/lib/ledger/apply";
import type { Context } from "@/lib/ledger/context";
import type { Leased } from "@/lib/ledger/lease";
import { lockDeliveries } from "@/lib/ledger/lock";
import { decide } from "@/lib/ledger/rules";
import type { Tally } from "@/lib/ledger/totals";
import { repeatAttempt } from "@/lib/ledger/write-replies";
import { sharedIn } from "@/lib/policy/copies";
import type { Step } from "@/lib/policy/delivery";
import type { Fact } from "@/lib/policy/transition";
import type { Finished } from "./send";

/** What each reply did to its message. An address that was refused alone has an entry of its own. */
export type Steps = Map<Finished, Step<DeliveryRow>>;
/** As much of a step as logs and traces tell. */
export type Ending = Pick<Step, "delay"> & { after: Pick<DeliveryRow, "state" | "dueAt"> };
type Entry = [Finished, Step<DeliveryRow>];

function factOf({ delivery, provider, probing, startedAt, reply, sender, passTo }: Finished): Fact {
  const { outcome, scope, providerMessageId, status, waitMs, keyConflict } = reply;
  if (outcome === "accepted")
    return { kind: "evidence", round: delivery.round, evidence: "accepted", source: { provider, providerMessageId } };
  return {
    kind: "failure",
    number: delivery.attemptCount,
    provider,
    probing,
    startedAt,
    outcome,
    scope,
    senderHash: sender?.hash,
    status,
    waitMs,
    keyConflict,
    passTo,
  };
}

const stepOf = (tx: Context, result: Finished, from: DeliveryRow): Step<DeliveryRow> =>
  decide(tx, from, factOf(result), result.finishedAt);

/** A refusal at RCPT is surer than an acceptance that was inferred from word about another address. */
const isUndecided = ({ round, state, evidence }: DeliveryRow, claimed: Leased): boolean =>
  round === claimed.round && state !== "closed" && (evidence === null || evidence === "accepted");

async function entriesOf(tx: Context, result: Finished, rows: Map<string, DeliveryRow>): Promise<Entry[]> {
  const claimed = result.delivery;
  const lead = rows.get(claimed.id);
  if (!lead) return [];
  const main = stepOf(tx, result, lead);
  const entries = new Map<string, Entry>([[lead.id, [result, main]]]);
  if (!result.lead || lead.attemptCount !== claimed.attemptCount) return [...entries.values()];
  for (const { deliveryId, address, reply } of result.refusals ?? []) {
    const row = rows.get(deliveryId);
    if (!row || !isUndecided(row, claimed)) continue;
    const own = { ...result, reply, to: address, passTo: undefined };
    const step = stepOf(tx, own, { ...result.lead, closeAfter: lead.closeAfter });
    const attemptCount = row.attemptCount + Number(row !== lead);
    if (row !== lead) await repeatAttempt(tx, claimed, row.id, attemptCount);
    const after = { ...row, ...sharedIn(step.after), attemptCount, unsentSince: row.unsentSince };
    const others = row === lead ? sharedIn(main.after) : {};
    entries.set(row.id, [
      { ...own, delivery: { ...row, attemptCount } },
      { ...step, before: row, after, others },
    ]);
  }
  return [...entries.values()];
}

async function moveUnderLock(tx: Context, results: readonly Finished[], tally: Tally): Promise<Entry[]> {
  if (results.length === 0) return [];
  const ids = results.flatMap(({ delivery, refusals = [] }) => [delivery.id, ...refusals.map((one) => one.deliveryId)]);
  const rows = new Map((await lockDeliveries(tx, ids)).map((row) => [row.id, row]));
  const entries: Entry[] = [];
  for (const result of results) entries.push(...(await entriesOf(tx, result, rows)));
  await apply(tx, { steps: entries.map(([, step]) => step), tally });
  return entries;
}

/** Gives the plain acceptances, which are written whole, and the steps of the rest. Verifications are locked first. */
export async function moveStates(
  tx: Context,
  results: readonly Finished[],
  tally: Tally,
): Promise<{ accepted: Finished[]; steps: Steps }> {
  const plain = new Set(results.filter((result) => isPlainAcceptance(tx, result)));
  const locked = await moveUnderLock(
    tx,
    results.filter((result) => !plain.has(result)),
    tally,
  );
  const changed = await writeAcceptances(tx, [...plain]);
  for (const result of changed) plain.delete(result);
  const accepted = [...plain];
  countAcceptances(accepted, tally);
  return { accepted, steps: new Map([...locked, ...(await moveUnderLock(tx, changed, tally))]) };
}
