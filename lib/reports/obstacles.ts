import { type SQL, sql } from "drizzle-orm";
import { at, query } from "@/db/database";
import { MINUTE } from "@/lib/base/clock";
import { isLate, SENDER_IS_HELD } from "@/lib/intake/messages/held-up";
import type { Context } from "@/lib/ledger/context";
import { type HoldsAndPauses, limitAt, readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { acceptedLately } from "@/lib/policy/learn-pace";
import type { Pace } from "@/lib/policy/pacing";
import { providersOn, type Route } from "@/lib/policy/routing";
import { listProviders, type ProviderView } from "./providers";

export const STALLED_AFTER_MS = 2 * MINUTE;

export const engineIsSilent = (now: number): SQL =>
  sql`not exists (select from passes where name = 'dispatch' and finished_at > ${at(now - STALLED_AFTER_MS)})`;

const FAULTS = { outage: "is down", credentials: "refuses our key or account", failing: "keeps failing" };

/** The words after a provider's name. */
export const tellFault = (fault: keyof typeof FAULTS, status: string | number | null | undefined): string =>
  `${FAULTS[fault]} (${status ? `answering ${status}` : "not answering"})`;

/** Waiting mail that is alike in all that can keep it back. */
interface Group extends Route {
  stream: string;
  app: string;
  template: string | null;
  canary: boolean;
  heldSender: string | null;
  deferredBy: string | null;
  backsOff: boolean;
  stalled: boolean;
  count: number;
}

function troubleAt({ name, pause, hold, state, lastErrors }: ProviderView): string | undefined {
  const status = lastErrors[0]?.status;
  const fault = hold && tellFault(hold.cause, status);
  if (pause) return `${pause.by} paused the provider ${name}${fault ? `, which ${fault}` : ""}`;
  if (fault) return `${name} ${fault}`;
  return state === "failing" ? `${name} ${tellFault("failing", status)}` : undefined;
}

export interface Obstacle {
  /** The words after "because". */
  because: string;
  /** The mail only waits for its turn, so the recent rate says when it will be gone. */
  moves: boolean;
}

const stops = (because: string): Obstacle => ({ because, moves: false });
const slows = (because: string): Obstacle => ({ because, moves: true });

/** A limit keeps nothing back while mail leaves well below it, as one learned hours ago may. */
const isUsedUp = (pace: Pace, perSecond: number, now: number): boolean =>
  pace.nextSlotAt >= now || acceptedLately(pace, now) >= perSecond / 2;

function obstacleTo(ctx: Context, held: HoldsAndPauses, providers: readonly ProviderView[], group: Group): Obstacle {
  const pause = held.pauses.find(({ kind, name }) => kind !== "provider" && group[kind] === name);
  if (pause) return stops(`${pause.actorName} paused the ${pause.kind} ${pause.name}`);
  if (group.stalled) return stops("no engine is running");
  const stream = ctx.settings.streams[group.stream];
  const order = (stream ? providersOn(stream, group) : []).flatMap(
    (name) => providers.find((provider) => provider.name === name) ?? [],
  );
  const refusesSender = ({ name }: ProviderView): boolean => held.isHeld(name, group.heldSender ?? "");
  const next = order.find((provider) => held.isHealthy(provider.name) && !refusesSender(provider)) ?? order[0];
  if (!next) return stops("their stream or provider is not in the settings");
  const trouble = troubleAt(next);
  if (trouble) return stops(trouble);
  if (refusesSender(next)) return stops(`${next.name} refuses their sender`);
  if (group.deferredBy) return stops(`the mail server of ${group.deferredBy} asked us to wait`);
  if (next.state === "throttled") return slows(`${next.name} asked us to slow down`);
  if (group.backsOff) return stops("a try failed, and the next is still to come");
  const pace = held.paceOf(next.name);
  const limit = pace.rate === null ? limitAt(ctx, next.name, pace) : { perSecond: pace.rate, counts: "requests" };
  if (limit && isUsedUp(pace, limit.perSecond, ctx.clock.now()))
    return slows(`${next.name} limits ${limit.counts} to ${Number(limit.perSecond.toPrecision(2))} a second`);
  return slows("other mail is ahead of it");
}

/** For each stream, what keeps back most of the waiting mail that meets the condition. */
export async function readObstacles(ctx: Context, where: SQL = sql`true`): Promise<Map<string, Obstacle>> {
  const now = ctx.clock.now();
  const groups = await query<Group>(
    ctx.db,
    sql`select stream, app, template, canary, route, route_provider as "routeProvider", due_at > ${at(now)} and status_class <> '429' as "backsOff",
        case when ${SENDER_IS_HELD} then sender_hash end as "heldSender", case when deferrals > 0 then domain end as "deferredBy",
        ${engineIsSilent(now)} and due_at < ${at(now - STALLED_AFTER_MS)} as stalled, count(*)::int
      from deliveries where ${isLate(now)} and ${where} group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10`,
  );
  if (groups.length === 0) return new Map();
  const [held, providers] = [await readHoldsAndPauses(ctx), await listProviders(ctx)];
  const tallies = new Map<string, { stream: string; obstacle: Obstacle; count: number }>();
  for (const group of groups) {
    const { stream, count } = group;
    const obstacle = obstacleTo(ctx, held, providers, group);
    const key = stream + obstacle.because;
    tallies.set(key, { stream, obstacle, count: count + (tallies.get(key)?.count ?? 0) });
  }
  // The commonest comes last, and so stays.
  const ranked = [...tallies.values()].sort((a, b) => a.count - b.count);
  return new Map(ranked.map(({ stream, obstacle }) => [stream, obstacle]));
}
