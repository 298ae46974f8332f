import { sql } from "drizzle-orm";
import { z } from "zod";
import { query } from "@/db/database";
import { HOUR, iso, SECOND } from "@/lib/base/clock";
import { isDueBy } from "@/lib/intake/messages/held-up";
import { type Context, report } from "@/lib/ledger/context";
import { type HoldsAndPauses, readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { failoverOrder } from "@/lib/policy/routing";
import type { Affected } from "./affected";
import { affected, peopleWhere } from "./affected";
import { overdueStreams } from "./backlog";
import { readTurningAway } from "./domain-waves";
import { isMissed } from "./missed-sign-ins";
import { engineIsSilent, STALLED_AFTER_MS } from "./obstacles";
import { readWaiting } from "./pending-age";
import { listProviders, type ProviderView } from "./providers";
import { readQueues } from "./queues";
import { hasSlowedMail, throttlingSince } from "./throttling";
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
  "backlog",
  "sign_ins_missed",
  "bounces",
  "lost_replies",
  "review",
  "reconciler_behind",
  "critical_alert",
  "alert",
  "alert_ending",
] as const;
export type TroubleKind = (typeof TROUBLE_KINDS)[number];

export const troubleView = z
  .object({
    kind: z.enum(TROUBLE_KINDS),
    subject: z
      .string()
      .nullable()
      .describe("The provider, app, stream, template, domain or alert; or the commonest review reason or outcome."),
    people: z.int().describe("Distinct recipients who are affected now."),
    since: z.iso.datetime(),
    detail: z
      .string()
      .nullable()
      .describe(
        "The provider's last status or error, who paused it, the sender that is held, what mail waits for, or how many bounced at the domain.",
      ),
    inReview: z.int().describe("Messages that it has put in review, which need a person."),
    failover: z.string().nullable().describe("A healthy provider that takes the mail meanwhile."),
    paused: z.boolean().describe("A person has paused this provider too, so nothing probes it."),
    path: z.string().nullable().describe("The dashboard page that lists the mail behind it."),
  })
  .meta({ id: "Trouble" });
export type Trouble = z.output<typeof troubleView>;

/** A wave of bounces is at least this many in an hour, and this share of that hour's messages. */
const WAVE = { least: 10, share: 0.02 };

function trouble(kind: TroubleKind, { people, since, path }: Affected, more: Partial<Trouble> = {}): Trouble {
  const blank = { subject: null, detail: null, failover: null, inReview: 0, paused: false };
  return { kind, people, since: iso(since), path: path ?? null, ...blank, ...more };
}

/** A healthy provider, if every stream that uses this one has one. */
function failoverFor({ settings }: Context, { isHealthy }: HoldsAndPauses, provider: string): string | null {
  const others = Object.values(settings.streams)
    .filter((stream) => failoverOrder(stream, true).includes(provider))
    .map(({ providers }) => providers.find((name) => name !== provider && isHealthy(name)));
  return (others.every(Boolean) && others[0]) || null;
}

async function providerTroubles(
  ctx: Context,
  holdsAndPauses: HoldsAndPauses,
  { name: subject, state, hold, pause, lastErrors, failing, stranded }: ProviderView,
): Promise<Trouble[]> {
  const failover = failoverFor(ctx, holdsAndPauses, subject);
  const waiting = { heldUpBy: subject, due: "true" };
  const found: Trouble[] = [];
  if (hold || state === "failing") {
    found.push(
      trouble(hold?.cause ?? "failing", await affected(ctx, { heldUpBy: subject }), {
        subject,
        failover: hold && failover,
        since: (hold ?? failing)?.since,
        detail: lastErrors[0]?.status?.toString() ?? null,
        inReview: stranded,
        paused: pause !== null,
      }),
    );
  }
  if (pause) {
    const more = { subject, failover, since: pause.since, detail: pause.by };
    return [...found, trouble("provider_paused", await affected(ctx, waiting), more)];
  }
  if (found.length > 0) return found;
  if (state !== "throttled" && !(await hasSlowedMail(ctx, subject))) return [];
  const behind = await affected(ctx, waiting);
  if (behind.people === 0) return [];
  return [trouble("throttled", behind, { subject, since: iso(await throttlingSince(ctx, subject, behind.since)) })];
}

function lateEvents({ clock }: Context, { name: subject, reconciler }: ProviderView): Trouble[] {
  if (!reconciler?.isBehind) return [];
  const since = clock.now() - reconciler.lagSeconds * SECOND;
  return [trouble("reconciler_behind", { people: 0, since }, { subject, detail: reconciler.lastError })];
}

async function heldSenders(ctx: Context, { name, heldSenders: [first, ...others] }: ProviderView): Promise<Trouble[]> {
  if (!first) return [];
  const waiting = await affected(ctx, { senderHeld: "true", heldUpBy: name, due: "true" });
  const detail = first.sender + (others.length > 0 ? ` and ${others.length} more` : "");
  return [trouble("sender_held", waiting, { subject: name, since: first.since, detail })];
}

function pauseTroubles(ctx: Context, { pauses }: HoldsAndPauses): Promise<Trouble[]> {
  const pausedFlows = pauses.filter(({ kind }) => kind !== "provider");
  return Promise.all(
    pausedFlows.map(async ({ kind, name, createdAt, actorName }) => {
      const waiting = await affected(ctx, { [kind]: name, due: "true" });
      return trouble(`${kind}_paused` as const, waiting, { subject: name, detail: actorName, since: iso(createdAt) });
    }),
  );
}

async function stalledEngine(ctx: Context): Promise<Trouble[]> {
  const now = ctx.clock.now();
  const isOverdue = isDueBy(now - STALLED_AFTER_MS);
  const overdue = await peopleWhere(ctx, sql`${engineIsSilent(now)} and ${isOverdue}`, sql`due_at`);
  if (overdue.people === 0) return [];
  return [trouble("engine_stalled", await affected(ctx, { due: "true" }), { since: iso(overdue.since) })];
}

async function backlogs(ctx: Context): Promise<Trouble[]> {
  return (await overdueStreams(ctx)).map((late) =>
    trouble("backlog", late, { subject: late.stream, detail: late.because }),
  );
}

async function lateMail(ctx: Context): Promise<Trouble[]> {
  return (await lateStreams(ctx)).map((late) =>
    trouble("stream_late", late, { subject: late.stream, inReview: late.inReview }),
  );
}

async function missedSignIns(ctx: Context): Promise<Trouble[]> {
  const missed = await peopleWhere(ctx, isMissed(ctx.clock.now()));
  return missed.people > 0 ? [trouble("sign_ins_missed", missed)] : [];
}

/** Once the oldest link is late, everyone who waits for one counts, as in the alert and the list. */
async function lateLinks(ctx: Context): Promise<Trouble[]> {
  const waiting = (await readWaiting(ctx)).filter(({ state }) => state !== "closed");
  const oldest = waiting.at(-1);
  if (!oldest || ctx.clock.now() - oldest.since < ctx.settings.alerts.pendingVerificationAge) return [];
  return [
    trouble(
      "links_late",
      { people: waiting.length, since: oldest.since },
      {
        subject: oldest.inDoubt ? "unknown" : oldest.outcome,
        inReview: waiting.filter(({ state }) => state === "needs_review").length,
      },
    ),
  ];
}

/** A domain's servers defer or refuse our mail. Its bounces suppress, and so are a trouble of their own. */
async function domainWaves(ctx: Context): Promise<Trouble[]> {
  const waves = await readTurningAway(ctx, WAVE.least);
  return Promise.all(
    waves.map(async ({ domain, filter }) =>
      trouble("domain", await affected(ctx, filter, sql`least(deferred_since, changed_at)`), {
        subject: domain,
        detail: filter.fate ?? filter.reason,
      }),
    ),
  );
}

async function bounceWave({ db, clock }: Context): Promise<Trouble[]> {
  const lastHour = madeSince(sql`id`, clock.now() - HOUR);
  const [wave] = await query<Affected & { domain: string | null; there: number }>(
    db,
    sql`select * from (
        select domain, count(*)::int as there, (sum(count(*)) over ())::int as people, ${epochMs(sql`min(min(created_at)) over ()`)} as since
        from suppressions
        where ${lastHour} and reason = 'invalid_recipient' and source in ('reply', 'event') and lifted_at is null and not observed
        group by domain order by there desc, domain limit 1) worst
      where people >= greatest(${WAVE.least}::int, ${WAVE.share}::float8 * (select count(*) from messages where ${lastHour}))`,
  );
  return wave ? [trouble("bounces", wave, { subject: wave.domain, detail: wave.there.toLocaleString("en") })] : [];
}

async function undecided(ctx: Context): Promise<Trouble[]> {
  const doubted = await affected(ctx, { state: "pending_delivery,unconfirmed", inDoubt: "true" });
  const [longest] = (await readQueues(ctx)).items;
  return [
    ...(doubted.people > 0 ? [trouble("lost_replies", doubted)] : []),
    ...(longest
      ? [trouble("review", await affected(ctx, { state: "needs_review" }), { subject: longest.reason })]
      : []),
  ];
}

/** What the ledger shows to be wrong now, the likeliest cause first. */
export function listTroubles(ctx: Context): Promise<Trouble[]> {
  return report(ctx, async (read) => {
    const [holdsAndPauses, providers] = await Promise.all([readHoldsAndPauses(read), listProviders(read)]);
    const found = await Promise.all([
      ...providers.map((provider) => providerTroubles(read, holdsAndPauses, provider)),
      ...providers.map((provider) => heldSenders(read, provider)),
      ...providers.map((provider) => lateEvents(read, provider)),
      pauseTroubles(read, holdsAndPauses),
      ...[stalledEngine, lateLinks, lateMail, backlogs, missedSignIns, domainWaves, bounceWave, undecided].map((find) =>
        find(read),
      ),
    ]);
    return found.flat().sort((a, b) => TROUBLE_KINDS.indexOf(a.kind) - TROUBLE_KINDS.indexOf(b.kind));
  });
}
