import { or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { anyText, at, query } from "@/db/database";
import { HOUR, iso, MINUTE, SECOND } from "@/lib/base/clock";
import { HAS_FATE } from "@/lib/intake/messages/fates";
import { isLate } from "@/lib/intake/messages/filter";
import { type Context, report } from "@/lib/ledger/context";
import { type HoldsAndPauses, readHoldsAndPauses } from "@/lib/ledger/holds-and-pauses";
import { failoverOrder } from "@/lib/policy/routing";
import { domainBehind } from "./domains";
import { isStrandedBy } from "./failing";
import { isMissed } from "./missed-sign-ins";
import { readWaiting } from "./pending-age";
import { listProviders, type ProviderView } from "./providers";
import { readQueues } from "./queues";
import { lateStreams } from "./waiting-mail";
import { epochMs, madeSince } from "./window";

/** In the order in which they are shown: a cause comes before its symptoms. */
export const TROUBLE_KINDS = [
  "engine_stalled",
  "credentials",
  "outage",
  "failing",
  "sender_held",
  "provider_paused",
  "app_paused",
  "stream_paused",
  "template_paused",
  "throttled",
  "domain",
  "links_late",
  "stream_late",
  "sign_ins_missed",
  "bounces",
  "lost_replies",
  "review",
  "reconciler_behind",
] as const;
export type TroubleKind = (typeof TROUBLE_KINDS)[number];

export const troubleView = z
  .object({
    kind: z.enum(TROUBLE_KINDS),
    subject: z
      .string()
      .nullable()
      .describe("The provider, stream or template; or the commonest review reason, outcome or domain."),
    people: z.int().describe("Distinct recipients who are affected now."),
    since: z.iso.datetime(),
    detail: z
      .string()
      .nullable()
      .describe("The provider's last status or error, who paused it, or the sender that is held."),
    inReview: z.int().describe("Messages that it has put in review, which need a person."),
    failover: z.string().nullable().describe("A healthy provider that takes the mail meanwhile."),
  })
  .meta({ id: "Trouble" });
export type Trouble = z.output<typeof troubleView>;

const STALLED_AFTER_MS = 2 * MINUTE;
const RECONCILER_BEHIND_MS = 5 * MINUTE;
/** A wave of bounces is at least this many in an hour, and this share of that hour's messages. */
const WAVE = { least: 10, share: 0.02 };

interface Affected {
  people: number;
  since: number;
}

function trouble(kind: TroubleKind, { people, since }: Affected, more: Partial<Trouble> = {}): Trouble {
  return { kind, people, since: iso(since), subject: null, detail: null, failover: null, inReview: 0, ...more };
}

async function affected({ db, clock }: Context, where: SQL, since: SQL = sql`changed_at`): Promise<Affected> {
  const [row] = await query<{ people: number; since: number | null }>(
    db,
    sql`select count(distinct address_hash collate "C")::int as people, ${epochMs(sql`min(${since})`)} as since from deliveries where ${where}`,
  );
  return { people: row?.people ?? 0, since: row?.since ?? clock.now() };
}

async function providerTroubles(
  ctx: Context,
  holdsAndPauses: HoldsAndPauses,
  provider: ProviderView,
): Promise<Trouble[]> {
  const { name: subject, hold, pause, reconciler, lastErrors, failing, stranded } = provider;
  const streams = Object.entries(ctx.settings.streams).filter(([, stream]) =>
    failoverOrder(stream, true).includes(subject),
  );
  const other = streams
    .flatMap(([, stream]) => stream.providers)
    .find((name) => name !== subject && holdsAndPauses.isHealthy(name));
  const dependent = streams.filter(
    ([, { providers }]) => (providers.find(holdsAndPauses.isHealthy) ?? subject) === subject,
  );
  // A provider that serves only a stream's canary holds up only the canary.
  const needsIt = dependent.map(
    ([name, { providers }]) => sql`stream = ${name} and (canary or ${providers.includes(subject)})`,
  );
  const waitsHere = sql`${isLate(ctx.clock.now())} and ${or(sql`provider = ${subject}`, ...needsIt)}`;
  const failover = dependent.length === 0 ? (other ?? null) : null;

  // One message that keeps failing may be at fault itself.
  const outage = hold ?? (failing && failing.messages > 1 ? failing : null);
  const found: Trouble[] = [];
  if (pause) {
    found.push(
      trouble("provider_paused", await affected(ctx, waitsHere), {
        subject,
        failover,
        since: pause.since,
        detail: pause.by,
      }),
    );
  } else if (outage) {
    // Whoever's attempts ran out before the hold began waits too, and has waited the longest.
    const since = [hold?.since, failing?.since].sort()[0] ?? outage.since;
    const gaveUp = sql`(${isStrandedBy(subject)} or in_doubt and provider = ${subject} and state <> 'closed') and changed_at >= ${at(Date.parse(since))}`;
    const waiting = await affected(ctx, sql`(${waitsHere}) or (${gaveUp})`);
    const detail = lastErrors[0]?.status?.toString() ?? null;
    found.push(
      trouble(hold?.cause ?? "failing", waiting, {
        subject,
        failover: hold && failover,
        since,
        detail,
        inReview: stranded,
      }),
    );
  } else {
    const slowed = await affected(
      ctx,
      provider.state === "throttled" ? waitsHere : sql`${waitsHere} and status_class = '429'`,
    );
    if (slowed.people > 0) found.push(trouble("throttled", slowed, { subject }));
  }
  const lagMs = (reconciler?.lagSeconds ?? 0) * SECOND;
  if (lagMs > Math.max(RECONCILER_BEHIND_MS, 3 * ctx.settings.reconciler.every)) {
    found.push(
      trouble(
        "reconciler_behind",
        { people: 0, since: ctx.clock.now() - lagMs },
        { subject, detail: reconciler?.lastError },
      ),
    );
  }
  return found;
}

async function heldSenders(
  ctx: Context,
  { senderHolds }: HoldsAndPauses,
  { name, heldSenders: [first] }: ProviderView,
): Promise<Trouble[]> {
  if (!first) return [];
  const hashes = senderHolds.filter(({ provider }) => provider === name).map(({ senderHash }) => senderHash);
  const waiting = await affected(ctx, sql`${isLate(ctx.clock.now())} and ${anyText(sql`sender_hash`, hashes)}`);
  const others = hashes.length > 1 ? ` and ${hashes.length - 1} more` : "";
  return [trouble("sender_held", waiting, { subject: name, since: first.since, detail: first.sender + others })];
}

function pauseTroubles(ctx: Context, { pauses }: HoldsAndPauses): Promise<Trouble[]> {
  const pausedFlows = pauses.filter(({ kind }) => kind !== "provider");
  return Promise.all(
    pausedFlows.map(async ({ kind, name, createdAt, actorName }) => {
      const { people } = await affected(ctx, sql`${isLate(ctx.clock.now())} and ${sql.identifier(kind)} = ${name}`);
      return trouble(`${kind}_paused` as const, { people, since: createdAt }, { subject: name, detail: actorName });
    }),
  );
}

async function stalledEngine(ctx: Context): Promise<Trouble[]> {
  const limit = at(ctx.clock.now() - STALLED_AFTER_MS);
  const silent = sql`not exists (select from passes where name = 'dispatch' and finished_at > ${limit})`;
  const overdue = await affected(ctx, sql`${silent} and state = 'pending_delivery' and due_at < ${limit}`, sql`due_at`);
  return overdue.people > 0 ? [trouble("engine_stalled", overdue)] : [];
}

async function lateMail(ctx: Context): Promise<Trouble[]> {
  return (await lateStreams(ctx)).map((late) =>
    trouble("stream_late", late, { subject: late.stream, inReview: late.inReview }),
  );
}

async function missedSignIns(ctx: Context): Promise<Trouble[]> {
  const missed = await affected(ctx, isMissed(ctx.clock.now()));
  return missed.people > 0 ? [trouble("sign_ins_missed", missed)] : [];
}

async function lateLinks(ctx: Context): Promise<Trouble[]> {
  const late = (await readWaiting(ctx)).filter(
    ({ seconds, state }) => state !== "closed" && seconds * SECOND >= ctx.settings.alerts.pendingVerificationAge,
  );
  const oldest = late.at(-1);
  if (!oldest) return [];
  return [
    trouble(
      "links_late",
      { people: late.length, since: ctx.clock.now() - oldest.seconds * SECOND },
      {
        subject: oldest.inDoubt ? "unknown" : oldest.outcome,
        inReview: late.filter(({ state }) => state === "needs_review").length,
      },
    ),
  ];
}

/** One domain's servers defer or refuse our mail. Its bounces suppress, and so are a trouble of their own. */
async function domainWave(ctx: Context): Promise<Trouble[]> {
  const from = ctx.clock.now() - HOUR;
  const turnedAway = sql`${madeSince(sql`id`, from)} and (${HAS_FATE.deferred} or ${HAS_FATE.refused})`;
  const wave = await domainBehind(ctx, turnedAway, from, WAVE.least);
  return wave ? [trouble("domain", wave, { subject: wave.domain })] : [];
}

async function bounceWave({ db, clock }: Context): Promise<Trouble[]> {
  const lastHour = madeSince(sql`id`, clock.now() - HOUR);
  const [wave] = await query<Affected & { domain: string | null }>(
    db,
    sql`select count(*)::int as people, ${epochMs(sql`min(created_at)`)} as since, mode() within group (order by domain) as domain
      from suppressions
      where ${lastHour} and reason = 'invalid_recipient' and source in ('reply', 'event') and lifted_at is null and not observed
      having count(*) >= greatest(${WAVE.least}::int, ${WAVE.share}::float8 * (select count(*) from messages where ${lastHour}))`,
  );
  return wave ? [trouble("bounces", wave, { subject: wave.domain })] : [];
}

async function undecided(ctx: Context): Promise<Trouble[]> {
  const doubted = await affected(ctx, sql`state in ('pending_delivery', 'unconfirmed') and in_doubt`);
  const [longest] = (await readQueues(ctx)).items;
  return [
    ...(doubted.people > 0 ? [trouble("lost_replies", doubted)] : []),
    ...(longest
      ? [trouble("review", await affected(ctx, sql`state = 'needs_review'`), { subject: longest.reason })]
      : []),
  ];
}

/** Everything that is wrong now, the likeliest cause first. Empty when all is well. */
export function listTroubles(ctx: Context): Promise<Trouble[]> {
  return report(ctx, async (read) => {
    const [holdsAndPauses, providers] = await Promise.all([readHoldsAndPauses(read), listProviders(read)]);
    const found = await Promise.all([
      ...providers.map((provider) => providerTroubles(read, holdsAndPauses, provider)),
      ...providers.map((provider) => heldSenders(read, holdsAndPauses, provider)),
      pauseTroubles(read, holdsAndPauses),
      ...[stalledEngine, lateLinks, lateMail, missedSignIns, domainWave, bounceWave, undecided].map((find) =>
        find(read),
      ),
    ]);
    return found.flat().sort((a, b) => TROUBLE_KINDS.indexOf(a.kind) - TROUBLE_KINDS.indexOf(b.kind));
  });
}
