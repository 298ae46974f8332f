import type { DeliveryRow } from "@/db/schema/messages";
import { SECOND } from "@/lib/base/clock";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { lockDeliveries } from "@/lib/ledger/deliveries/lock";
import { decide, retryOf } from "@/lib/ledger/deliveries/rules";
import { insertAttempts } from "@/lib/ledger/deliveries/write-attempts";
import { limitAt, lockPace, readHoldsAndPauses, savePace } from "@/lib/ledger/providers/holds-and-pauses";
import { probeSendersAt } from "@/lib/ledger/providers/sender-holds";
import type { Step } from "@/lib/policy/delivery";
import {
  type Allowance,
  allowance,
  currentRate,
  nextSlot,
  type Pace,
  type ProbeCause,
  spend,
} from "@/lib/policy/pacing";
import { nameOfItem } from "@/lib/policy/request";
import type { Provider } from "@/lib/providers/provider";
import { streamOf } from "@/lib/settings/settings";
import { gather } from "./gather";
import { type Item, type Packed, pack, type Room } from "./pack";
import { type Outlook, type PlannedSource, sourcesFor } from "./plan";

export const LEASE_MARGIN_MS = 30 * SECOND;

/** A request whose attempts are stored, and whose deliveries are leased. */
export interface Claimed {
  provider: string;
  probing: ProbeCause | null;
  startedAt: number;
  timeoutMs: number;
  leaseUntil: number;
  items: Item[];
  /** What it takes of the provider's bytes in flight. */
  largeBytes: number;
}

export interface Claim {
  claimed: Claimed[];
  /** For `withhold`. */
  withheld: Step<DeliveryRow>[];
  /** More may be due than there was room for. */
  more: boolean;
  /** When the rate allows the next request, if it was the rate that limited this claim. */
  nextSlotAt?: number;
  /** A harmless request is to go in place of a probe. */
  pings?: boolean;
}

interface Order {
  provider: string;
  room: Room;
  sources: PlannedSource[];
  heldSenders: string[];
  probing: ProbeCause | null;
  unlike?: string[];
  /** The provider's rate, where it may take new batches. */
  batchesAbove?: number;
}

/** Of deliveries. A larger claim would keep a sign-up waiting for the provider's pace. */
const MOST_CLAIMED = 1000;
const PING_LEASE_MS = 2 * LEASE_MARGIN_MS;

const NOTHING: Claim = { claimed: [], withheld: [], more: false };

/** Those that these requests have leased. */
export const deliveriesIn = (requests: readonly Claimed[]): DeliveryRow[] =>
  requests.flatMap(({ items }) =>
    items.flatMap(({ deliveries }) => deliveries.filter(({ state }) => state === "sending")),
  );

async function lease(tx: Context, { provider, probing }: Order, packed: readonly Packed[]): Promise<Claimed[]> {
  if (packed.length === 0) return [];
  const startedAt = tx.clock.now();
  const steps: Step<DeliveryRow>[] = [];
  const attempts: Parameters<typeof insertAttempts>[1][number][] = [];
  const claimed = packed.map(({ source, items, batchId, largeBytes }) => {
    const timeoutMs = retryOf(streamOf(tx.settings, source.stream), source.canary).timeout;
    const leaseUntil = startedAt + timeoutMs + LEASE_MARGIN_MS;
    const request = { provider, leaseUntil, batchId, requestSize: items.flatMap((item) => item.deliveries).length };
    const leaseOne = (delivery: DeliveryRow, itemId: string | null): DeliveryRow => {
      if (delivery.evidence !== null) return delivery;
      const step = decide(tx, delivery, { kind: "claim", ...request, itemId }, { now: startedAt });
      const { id: messageId, attemptCount: number, round, inDoubt, mayRepeat } = step.after;
      const routeReason = probing ? "probe" : inDoubt && !mayRepeat ? "in_doubt" : source.reason;
      steps.push(step);
      attempts.push({ messageId, number, round, provider, routeReason, probing, batchSize: items.length, startedAt });
      return step.after;
    };
    const leased = items.map((item) => ({
      ...item,
      deliveries: item.deliveries.map((delivery) => leaseOne(delivery, nameOfItem(item.deliveries))),
    }));
    return { provider, probing, startedAt, timeoutMs, leaseUntil, items: leased, largeBytes };
  });
  await Promise.all([apply(tx, { steps }), insertAttempts(tx, attempts)]);
  return claimed;
}

async function claimDue(tx: Context, { holds }: Outlook, order: Order): Promise<Claim> {
  const { room, sources, heldSenders, probing, unlike = [], batchesAbove } = order;
  const provider = tx.providers.get(order.provider) as Provider;
  const most = batchesAbove === undefined ? 1 : (provider.abilities.batchSize ?? 1);
  const slots = sources.some(({ urgent }) => urgent) ? room.slots : room.ordinarySlots;
  const gathered = await gather(tx, holds, provider, {
    sources: sources.filter(({ urgent }) => urgent || room.ordinarySlots > 0),
    limit: most > 1 ? Math.min(MOST_CLAIMED, Math.max(slots * most, Math.ceil(batchesAbove ?? 0) + 1)) : slots,
    fillsBatches: most > 1,
    heldSenders,
    pausedTemplates: holds.pauses.flatMap(({ kind, name }) => (kind === "template" ? name : [])),
    onlySmall: room.bytes <= 0,
    unlike: probing ? unlike : undefined,
  });
  // Batches are for when requests are what is scarce: more is due than single ones would clear in the next second.
  const isScarce = gathered.more || gathered.groups.length > Math.ceil(batchesAbove ?? 0);
  const packed = pack(tx, gathered, room, { provider, size: isScarce ? most : 1 });
  const isLeftOver = packed.flatMap(({ items }) => items).length < gathered.groups.length;
  return { claimed: await lease(tx, order, packed), withheld: gathered.withheld, more: gathered.more || isLeftOver };
}

const atMost = (count: number, { slots, ordinarySlots, bytes }: Room): Room => ({
  slots: Math.min(count, slots),
  ordinarySlots: Math.min(count, ordinarySlots),
  bytes,
});

const stopped = ({ probing, nextAt }: Allowance): Claim => (probing ? NOTHING : { ...NOTHING, nextSlotAt: nextAt });

const allowanceAt = (ctx: Context, provider: string, pace: Pace): Allowance =>
  allowance(pace, limitAt(ctx, provider, pace), ctx.clock.now());

/** Claims within the provider's pace, which the caller has locked, and books what it took. */
async function claimPaced(tx: Context, outlook: Outlook, pace: Pace, order: Order): Promise<Claim> {
  const { provider, room } = order;
  const [now, limit, allowed] = [tx.clock.now(), limitAt(tx, provider, pace), allowanceAt(tx, provider, pace)];
  if (allowed.count === 0) return stopped(allowed);
  if (pace.hold?.silent) {
    await savePace(tx, provider, { ...pace, probeAt: now + PING_LEASE_MS });
    return { ...NOTHING, pings: true };
  }
  const probing = allowed.probing ?? order.probing;
  const batchesAbove = probing ? undefined : (currentRate(pace, limit) ?? undefined);
  const paced = { ...order, room: atMost(allowed.count, room), probing, unlike: pace.hold?.messages, batchesAbove };
  const result = await claimDue(tx, outlook, paced);
  const [first] = result.claimed;
  if (!first) return result;
  const cost = limit?.counts === "addresses" ? deliveriesIn(result.claimed).length : result.claimed.length;
  // One probe at a time: the next waits for its reply, or the end of its lease.
  const booked = allowed.probing
    ? { ...pace, probeAt: first.leaseUntil }
    : spend(pace, limit, cost, now, tx.clock.now());
  await savePace(tx, provider, booked);
  if (result.claimed.length < allowed.count) return result;
  return { ...result, more: false, nextSlotAt: allowed.probing ? undefined : nextSlot(booked, limit) };
}

/** Claims as much as there is room for and the provider's pace allows now. */
export async function claim(ctx: Context, outlook: Outlook, provider: string, room: Room): Promise<Claim> {
  const { holds } = outlook;
  const sources = sourcesFor(ctx, outlook, provider);
  if (!sources.some(({ urgent }) => (urgent ? room.slots : room.ordinarySlots) > 0))
    return { ...NOTHING, more: sources.length > 0 };
  const glance = allowanceAt(ctx, provider, holds.paceOf(provider));
  if (glance.count === 0) return stopped(glance);
  const heldSenders = holds.senderHolds.flatMap((hold) => (hold.provider === provider ? hold.senderHash : []));
  const order = { provider, room, sources, heldSenders, probing: null };
  return transact(ctx, async (tx) =>
    // With nothing to share out, processes need not take turns at the provider's row.
    glance.count === Number.POSITIVE_INFINITY
      ? claimDue(tx, outlook, order)
      : claimPaced(tx, outlook, await lockPace(tx, provider), order),
  );
}

/** Claims one mail of a held sender whose probe is due. */
export async function claimSenderProbe(ctx: Context, outlook: Outlook, provider: string, room: Room): Promise<Claim> {
  const sourcesIn = (known: Outlook): PlannedSource[] => {
    const due = known.holds.senderHolds.filter((hold) => hold.provider === provider && hold.probeAt <= ctx.clock.now());
    return sourcesFor(
      ctx,
      known,
      provider,
      due.map(({ senderHash }) => senderHash),
    );
  };
  if (room.slots === 0 || sourcesIn(outlook).length === 0) return NOTHING;
  return transact(ctx, async (tx) => {
    const pace = await lockPace(tx, provider);
    // Another process may have probed meanwhile.
    const current = { ...outlook, holds: await readHoldsAndPauses(tx) };
    const order = { provider, room: atMost(1, room), sources: sourcesIn(current), heldSenders: [] };
    const result = await claimPaced(tx, current, pace, { ...order, probing: "sender" });
    const { dueAt, senderHash } = result.claimed[0]?.items[0]?.deliveries[0] ?? {};
    if (dueAt && senderHash) await probeSendersAt(tx, dueAt, provider, senderHash);
    return { ...result, more: false };
  });
}

/** Writes what the gate decided. It is apart from the claim, which waits for no lock: a verification's comes first. */
export async function withhold(ctx: Context, steps: readonly Step<DeliveryRow>[]): Promise<void> {
  if (steps.length === 0) return;
  await transact(ctx, async (tx) => {
    const locked = await lockDeliveries(
      tx,
      steps.map(({ before }) => before.id),
    );
    const versions = new Map(locked.map(({ id, version }) => [id, version]));
    await apply(tx, { steps: steps.filter(({ before }) => versions.get(before.id) === before.version) });
  });
}
