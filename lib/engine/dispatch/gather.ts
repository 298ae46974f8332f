import type { DeliveryRow } from "@/db/schema/messages";
import type { Context } from "@/lib/ledger/context";
import { readBars } from "@/lib/ledger/deliveries/bars";
import { lockCompany, lockDue, type Wanted } from "@/lib/ledger/deliveries/queues";
import { decide } from "@/lib/ledger/deliveries/rules";
import { LARGE_BYTES, readStoredContents, type StoredContent } from "@/lib/ledger/messages/content";
import type { HoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import type { Step } from "@/lib/policy/delivery";
import type { Check } from "@/lib/policy/gate";
import { isComplete, membersWith, messageIdOf, ridesAlong, wayOf } from "@/lib/policy/request";
import type { Provider } from "@/lib/providers/provider";
import type { PlannedSource } from "./plan";

/** Locked deliveries that have passed the gate, and go in one request. */
export interface Group {
  members: DeliveryRow[];
  source: PlannedSource;
}

export interface Gathered {
  groups: Group[];
  /** By message. */
  contents: Map<string, StoredContent>;
  /** What the gate made of those that did not pass. The rest of their groups wait for the next claim. */
  withheld: Step<DeliveryRow>[];
  /** More may be due than this. */
  more: boolean;
}

/** A request that was made before is repeated only if all its members go again, together. */
function stateOfRequest(
  members: readonly DeliveryRow[],
  due: DeliveryRow,
  holds: HoldsAndPauses,
  { name, batches }: Provider,
): Check {
  if (due.roundStartedAt === null) return {};
  const goesAgain = (one: DeliveryRow): boolean =>
    // The end of a lost lease may reach some members before others.
    (one.state === "pending_delivery" || one.state === "sending") &&
    wayOf(one) === wayOf(due) &&
    !holds.isPaused("app", one.app) &&
    !holds.isPaused("template", one.template ?? "");
  const isElsewhere = due.batchId !== null && (due.provider !== name || !batches);
  if (isElsewhere || !isComplete(members) || !members.every((one) => goesAgain(one) || ridesAlong(one, members)))
    return { broken: true };
  return { waitUntil: Math.max(...members.map(({ dueAt }) => dueAt ?? 0)) };
}

type Order = Wanted<PlannedSource> & { fillsBatches: boolean };

/** A batch has one sender, so where several take turns in the queue, more of the first one's mail is taken. */
async function lockEnough(tx: Context, order: Order): Promise<[DeliveryRow, PlannedSource][]> {
  const due = await lockDue(tx, order);
  const [{ senderHash = null } = {}, source] = due[0] ?? [];
  const isMixed = due.length >= order.limit && due.some(([row]) => row.senderHash !== senderHash);
  if (!order.fillsBatches || !isMixed || !source || source.urgent || !senderHash) return due;
  const more = await lockDue(tx, { ...order, sources: [{ ...source, senders: [senderHash] }] });
  return [...new Map([...due, ...more].map((entry) => [entry[0].id, entry])).values()];
}

/** Locks due mail with all that goes with it, and puts it to the gate. */
export async function gather(tx: Context, holds: HoldsAndPauses, provider: Provider, wanted: Order): Promise<Gathered> {
  const due = await lockEnough(tx, wanted);
  const gathered: Gathered = { groups: [], contents: new Map(), withheld: [], more: due.length >= wanted.limit };
  if (due.length === 0) return gathered;

  const { company, busy } = await lockCompany(
    tx,
    due.map(([row]) => row),
  );
  const locked = [...due.map(([row]) => row), ...company];
  const [bars, contents] = await Promise.all([
    readBars(
      tx,
      locked.map(({ id }) => id),
    ),
    readStoredContents(tx, locked.map(messageIdOf), LARGE_BYTES),
  ]);
  const now = tx.clock.now();
  const check = (members: readonly DeliveryRow[], request: Check): Step<DeliveryRow>[] =>
    members
      .map((one) => {
        const isErased = !contents.has(messageIdOf(one));
        return decide(
          tx,
          one,
          isErased ? { kind: "content_erased" } : { kind: "check", ...bars.get(one.id), ...request },
        );
      })
      .filter(({ before, after }) => before !== after);

  const companyOf = new Map<string, DeliveryRow[]>();
  for (const one of [...company, ...busy]) {
    const key = one.batchId ?? messageIdOf(one);
    companyOf.set(key, [...(companyOf.get(key) ?? []), one]);
  }
  const seen = new Set<string>();
  for (const [row, source] of due) {
    if (seen.has(row.id)) continue;
    const members =
      row.kind || row.batchId ? membersWith(row, companyOf.get(row.batchId ?? messageIdOf(row)) ?? [], now) : [row];
    for (const { id } of members) seen.add(id);
    const withheld = members.some((one) => busy.includes(one))
      ? null
      : check(members, stateOfRequest(members, row, holds, provider));
    if (withheld?.length === 0 && members.every(({ state }) => state !== "sending"))
      gathered.groups.push({ members, source });
    else gathered.more = true;
    gathered.withheld.push(...(withheld ?? []));
  }
  return { ...gathered, contents };
}
