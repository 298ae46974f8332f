import type { Context } from "@/lib/ledger/context";
import { listTroubles, type Trouble, type TroubleKind } from "@/lib/reports/troubles";
import type { AlertRule } from "@/lib/settings/alerts";
import { type AlertView, listAlerts } from "./list";

type Kinds = Partial<Record<AlertRule, TroubleKind[]>>;

/** Rules that find nothing without one of these troubles. An alert outlasts it by a moment, and its summary is then old news. */
const FIRES_ON: Kinds = {
  pending_verification_age: ["links_late"],
  stream_waiting: ["stream_late"],
  backlog: ["backlog"],
  provider_held: ["outage", "credentials"],
  sender_held: ["sender_held"],
};

/** The troubles that say what a rule's alert says. */
const TOLD_AS: Kinds = {
  ...FIRES_ON,
  engine_stalled: ["engine_stalled"],
  reconciler_lag: ["reconciler_behind"],
  review_share: ["review"],
  terminal_failures: ["review", "bounces"],
  suppression_surge: ["bounces"],
};

function asTrouble({ rule, severity, title, summary, since, path }: AlertView): Trouble {
  const trouble = { subject: title, since, path, people: 0, inReview: 0, failover: null, paused: false };
  if (FIRES_ON[rule]) return { ...trouble, kind: "alert_ending", detail: null };
  return { ...trouble, kind: severity === "critical" ? "critical_alert" : "alert", detail: summary };
}

/** The troubles, and then each firing rule that none of them tells of. Empty only when all is well. */
export async function troublesAndAlerts(ctx: Context): Promise<Trouble[]> {
  const [troubles, firing] = await Promise.all([listTroubles(ctx), listAlerts(ctx, { state: "firing", limit: 100 })]);
  const untold = firing.items
    .filter(({ rule }) => !troubles.some(({ kind }) => TOLD_AS[rule]?.includes(kind)))
    .filter(({ rule }, index, all) => all.findIndex((other) => other.rule === rule) === index)
    .map(asTrouble);
  const isEnding = ({ kind }: Trouble): number => Number(kind === "alert_ending");
  return [...troubles, ...untold.sort((a, b) => isEnding(a) - isEnding(b))];
}
