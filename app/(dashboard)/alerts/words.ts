const CHANNEL_LABELS: Record<string, string> = { slack: "Slack", pagerduty: "PagerDuty", webhook: "Webhook" };

export const channelLabel = (type: string | null): string => CHANNEL_LABELS[type ?? ""] ?? "A removed channel";
