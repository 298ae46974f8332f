import { z } from "zod";
import { duration } from "@/lib/base/duration";
import { amount, count, httpUrl, section } from "./fields";

/** A rule comes before those that it covers. Each is also the name of a section of docs/runbook.md. */
export const ALERT_RULES = [
  "pending_verification_age",
  "stream_waiting",
  "suppression_surge",
  "terminal_failures",
  "duplicate_keys",
  "review_share",
  "provider_held",
  "sender_held",
  "backlog",
  "unroutable",
  "verification_deliveries",
  "overall_cap",
  "engine_stalled",
  "reconciler_lag",
  "webhook_backlog",
  "recipient_flood",
  "sender_setup",
  "reputation",
] as const;
export type AlertRule = (typeof ALERT_RULES)[number];

const percent = amount.pipe(z.number().max(100));

const share = (usual: { minimum: number; percent: number }) =>
  section({ minimum: count.default(usual.minimum), percent: percent.default(usual.percent) }).prefault({});

/** The rules that a channel hears of; all of them if left out. */
const rules = z.array(z.enum(ALERT_RULES)).min(1).optional();

const channelSettings = z.discriminatedUnion("type", [
  section({ type: z.literal("webhook"), url: httpUrl, rules }),
  section({ type: z.literal("slack"), url: httpUrl, rules }),
  section({
    type: z.literal("pagerduty"),
    routingKey: z.string().min(1),
    url: httpUrl.default("https://events.pagerduty.com/v2/enqueue"),
    rules,
  }),
]);
export type ChannelSettings = z.output<typeof channelSettings>;

/** Where a channel leads. It is a credential. */
export const destinationOf = (channel: ChannelSettings): string =>
  channel.type === "pagerduty" ? `${channel.url} ${channel.routingKey}` : channel.url;

export const alertSettings = section({
  every: duration.prefault("15s"),
  pendingVerificationAge: duration.prefault("3m"),
  terminalFailures: share({ minimum: 10, percent: 5 }),
  duplicateKeys: section({ minimum: count.default(10) }).prefault({}),
  reviewShare: share({ minimum: 10, percent: 5 }),
  providerHeldFor: duration.prefault("5m"),
  backlogAfter: duration.prefault("15m"),
  verificationDeliveries: share({ minimum: 30, percent: 50 }),
  suppressionSurge: share({ minimum: 10, percent: 5 }),
  reconcilerLag: duration.prefault("10m"),
  engineStalledFor: duration.prefault("2m"),
  webhookBacklog: section({ minimum: count.default(1000), age: duration.prefault("5m") }).prefault({}),
  recipientFlood: section({ minimum: count.default(50) }).prefault({}),
  reputation: section({
    minimum: count.default(500),
    bouncePercent: percent.default(2),
    complaintPercent: percent.default(0.05),
  }).prefault({}),
  disabled: z.array(z.enum(ALERT_RULES)).default([]),
  runbookUrl: httpUrl.optional(),
  channels: z
    .array(channelSettings)
    .refine(
      (all) => new Set(all.map(destinationOf)).size === all.length,
      "names one destination twice. Join their rules in one entry",
    )
    .default([]),
});
