import type { AlertRule } from "@/lib/settings/alerts";

export const RULE_LABELS: Record<AlertRule, string> = {
  pending_verification_age: "Links not sent",
  suppression_surge: "Surge of suppressions",
  terminal_failures: "Terminal failures",
  duplicate_keys: "Duplicate keys",
  review_share: "Mail in review",
  provider_held: "Provider held",
  stream_waiting: "Urgent mail waiting",
  sender_held: "Sender held",
  unroutable: "Mail with no route",
  verification_deliveries: "Links not arriving",
  overall_cap: "Overall cap reached",
  engine_stalled: "Engine stalled",
  reconciler_lag: "Events read late",
  webhook_backlog: "Webhooks waiting",
  recipient_flood: "One person flooded",
};

const CHANNEL_LABELS: Record<string, string> = { slack: "Slack", pagerduty: "PagerDuty", webhook: "Webhook" };

export const channelLabel = (type: string | null): string => CHANNEL_LABELS[type ?? ""] ?? "A removed channel";
