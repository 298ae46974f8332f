import type { Context } from "@/lib/ledger/context";
import { listTroubles, type Trouble, type TroubleKind } from "@/lib/reports/troubles";
import type { AlertRule } from "@/lib/settings/alerts";
import { listAlerts } from "./list";

/** The troubles that say what a rule's alert says. */
const TOLD_AS: Partial<Record<AlertRule, TroubleKind[]>> = {
  pending_verification_age: ["links_late"],
  stream_waiting: ["stream_late"],
  backlog: ["backlog"],
  provider_held: ["outage", "credentials"],
  sender_held: ["sender_held"],
  engine_stalled: ["engine_stalled"],
  reconciler_lag: ["reconciler_behind"],
  review_share: ["review"],
  terminal_failures: ["review", "bounces"],
  suppression_surge: ["bounces"],
};

/** The troubles, and then each firing alert that none of them tells of. Empty only when all is well. */
export async function troublesAndAlerts(ctx: Context): Promise<Trouble[]> {
  const [troubles, firing] = await Promise.all([listTroubles(ctx), listAlerts(ctx, { state: "firing", limit: 100 })]);
  const untold = firing.items.filter(({ rule }) => !troubles.some(({ kind }) => TOLD_AS[rule]?.includes(kind)));
  return [
    ...troubles,
    ...untold.map(
      ({ severity, title, summary, since, path }): Trouble => ({
        kind: severity === "critical" ? "critical_alert" : "alert",
        subject: title,
        detail: summary,
        since,
        path,
        people: 0,
        inReview: 0,
        failover: null,
        paused: false,
      }),
    ),
  ];
}
