import { and, desc, eq, gte, ne, sql } from "drizzle-orm";
import { z } from "zod";
import { array, at, query } from "@/db/database";
import { attempts } from "@/db/schema/attempts";
import type { PauseRow } from "@/db/schema/engine";
import { pollers } from "@/db/schema/evidence";
import { deliveries } from "@/db/schema/messages";
import { DAY, HOUR, iso, MINUTE } from "@/lib/base/clock";
import { isStrandedBy } from "@/lib/intake/messages/held-up";
import { type Context, report } from "@/lib/ledger/context";
import { presentAttempt } from "@/lib/ledger/messages/present";
import { attemptView } from "@/lib/ledger/messages/views";
import { type HoldsAndPauses, rateAt, readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import type { Pace } from "@/lib/policy/pacing";
import { FIRST_LOOK_BACK_MS, URGENCY } from "@/lib/policy/polling";
import type { Provider } from "@/lib/providers/provider";
import { type Failing, failingView, readFailing } from "./failing";
import { countWhere, epochMs } from "./window";

const time = z.iso.datetime();

export const pauseView = z.object({ by: z.string(), since: time, note: z.string().nullable() }).meta({ id: "Pause" });
export type PauseView = z.output<typeof pauseView>;

export function presentPause({ pauses }: HoldsAndPauses, kind: PauseRow["kind"], name: string): PauseView | null {
  const pause = pauses.find((row) => row.kind === kind && row.name === name);
  return pause ? { by: pause.actorName, since: iso(pause.createdAt), note: pause.note } : null;
}

export const providerView = z
  .object({
    name: z.string(),
    type: z.string(),
    state: z.enum(["healthy", "throttled", "failing", "held", "paused"]),
    pause: pauseView.nullable(),
    hold: z
      .object({
        cause: z.enum(["outage", "credentials"]),
        since: time.describe("The first of the failures that led to it."),
        nextProbeAt: time,
      })
      .nullable(),
    failing: failingView,
    stranded: z.int().describe("Messages that its failures have put in review, and that a plain retry mends."),
    heldSenders: z
      .array(
        z.object({ sender: z.string(), since: time, detail: z.string().describe("The provider's latest refusal.") }),
      )
      .describe("Senders that it will not send for. Their mail fails over or waits, and the rest goes on."),
    throttledUntil: time.nullable(),
    rateLimit: z.number().nullable().describe("Requests a second that pacing allows now; null if nothing limits them."),
    recent: z
      .object({
        attempts: z.int(),
        accepted: z.int(),
        latencyP50Ms: z.number().nullable(),
        latencyP95Ms: z.number().nullable(),
      })
      .describe("The last five minutes."),
    lastErrors: z.array(attemptView.extend({ messageId: z.uuid() })).describe("From the last hour."),
    reconciler: z
      .object({
        lagSeconds: z.int(),
        isBehind: z.boolean().describe("By more than five minutes, and more than three polls."),
        lastError: z.string().nullable(),
        gap: z
          .object({ from: time, to: time })
          .nullable()
          .describe("A time whose events the provider dropped before they were read. Shown for 45 days."),
      })
      .nullable()
      .describe("Null if it is not polled."),
  })
  .meta({ id: "Provider" });
export type ProviderView = z.output<typeof providerView>;

const RECENT_MS = 5 * MINUTE;
/** From its end, which is up to 30 days old when it is found. */
const GAP_SHOWN_MS = 45 * DAY;
const BEHIND_MS = 5 * MINUTE;
const ERRORS_SHOWN = 5;

async function readRecent({ db, clock }: Context, provider: string): Promise<ProviderView["recent"]> {
  const latency = (share: number) =>
    sql`percentile_disc(${share}::float8) within group (order by round(date_part('epoch', finished_at - started_at) * 1000))`;
  const [recent] = await query<ProviderView["recent"]>(
    db,
    sql`select count(*)::int as attempts, ${countWhere(sql`outcome = 'accepted'`)} as accepted,
        ${latency(0.5)} as "latencyP50Ms", ${latency(0.95)} as "latencyP95Ms"
      from attempts where provider = ${provider} and outcome is not null and started_at >= ${at(clock.now() - RECENT_MS)}`,
  );
  return recent ?? { attempts: 0, accepted: 0, latencyP50Ms: null, latencyP95Ms: null };
}

async function readLastErrors({ db, clock }: Context, provider: string): Promise<ProviderView["lastErrors"]> {
  const rows = await db
    .select()
    .from(attempts)
    .where(
      and(
        eq(attempts.provider, provider),
        ne(attempts.outcome, "accepted"),
        gte(attempts.startedAt, clock.now() - HOUR),
      ),
    )
    .orderBy(desc(attempts.startedAt))
    .limit(ERRORS_SHOWN);
  return rows.map((row) => ({ ...presentAttempt(row), messageId: row.messageId }));
}

/** The lag is the time since the feed was read to its end, or since the most overdue message should have been asked about. */
export async function readReconciler(
  { db, clock, settings }: Context,
  provider: Provider,
): Promise<ProviderView["reconciler"]> {
  if (!provider.readFeed && !provider.eventsOf) return null;
  const [poller] = await db.select().from(pollers).where(eq(pollers.provider, provider.name));
  const [due] = await query<{ since: number | null }>(
    db,
    // For each urgency apart, since that is how the index is ordered.
    sql`select ${epochMs(sql`min(first)`)} as since from unnest(${array(Object.values(URGENCY), "int")}) each_urgency, lateral (
      select min(check_at) as first from receipts where provider = ${provider.name} and urgency = each_urgency and check_at is not null) due`,
  );
  const now = clock.now();
  // A feed that was never read to its end is late from its first pass, and not from where that began to read.
  const feedSince = provider.readFeed && poller ? (poller.caughtUpAt ?? poller.since + FIRST_LOOK_BACK_MS) : undefined;
  const behindSince = Math.min(now, feedSince ?? now, due?.since ?? now);
  const { gapFrom, gapTo, lastError = null } = poller ?? {};
  const gap = gapFrom && gapTo && now - gapTo < GAP_SHOWN_MS ? { from: iso(gapFrom), to: iso(gapTo) } : null;
  const isBehind = now - behindSince > Math.max(BEHIND_MS, 3 * settings.reconciler.every);
  return { lagSeconds: Math.floor((now - behindSince) / 1000), isBehind, lastError, gap };
}

/** With little mail, a hold comes long after the trouble began. Every page and alert gives this one time for it. */
function presentHold({ hold, probeAt }: Pace, failing: Failing): ProviderView["hold"] {
  if (!hold) return null;
  const since = Math.min(hold.startedAt ?? hold.since, failing ? Date.parse(failing.since) : hold.since);
  return { cause: hold.cause, since: iso(since), nextProbeAt: iso(probeAt) };
}

async function readProvider(ctx: Context, holdsAndPauses: HoldsAndPauses, provider: Provider): Promise<ProviderView> {
  const { name, type } = provider;
  const pace = holdsAndPauses.paceOf(name);
  const pause = presentPause(holdsAndPauses, "provider", name);
  const throttled = pace.pausedUntil > ctx.clock.now();
  const failing = await readFailing(ctx, name, pace);
  // One message that keeps failing may be at fault itself.
  const isFailing = failing !== null && failing.messages > 1;
  return {
    name,
    type,
    failing,
    stranded: await ctx.db.$count(deliveries, isStrandedBy(name)),
    state:
      (pause && "paused") ?? (pace.hold && "held") ?? (isFailing ? "failing" : throttled ? "throttled" : "healthy"),
    pause,
    hold: presentHold(pace, failing),
    heldSenders: holdsAndPauses.senderHolds
      .filter((hold) => hold.provider === name)
      .map(({ refusal, since }) => ({ ...ctx.vault.open(refusal), since: iso(since) })),
    throttledUntil: throttled ? iso(pace.pausedUntil) : null,
    rateLimit: rateAt(ctx, name, pace),
    recent: await readRecent(ctx, name),
    lastErrors: await readLastErrors(ctx, name),
    reconciler: await readReconciler(ctx, provider),
  };
}

export function listProviders(ctx: Context): Promise<ProviderView[]> {
  return report(ctx, async (read) => {
    const holdsAndPauses = await readHoldsAndPauses(read);
    return Promise.all([...ctx.providers.values()].map((provider) => readProvider(read, holdsAndPauses, provider)));
  });
}
