import type { Format } from "./format";

const ACTIONS = { firing: "trigger", acknowledged: "acknowledge", resolved: "resolve" } as const;
const LONGEST_SUMMARY = 1024;

/** Events API v2. The alert's id is the `dedup_key`, so a repeated request opens no second incident. */
export const pagerduty: Format<{ routingKey: string }> = {
  kinds: ["firing", "acknowledged", "resolved"],
  body({ kind, id, rule, subject, severity, summary, since, url, runbookUrl }, { routingKey }) {
    const event = { routing_key: routingKey, event_action: ACTIONS[kind], dedup_key: id };
    if (kind !== "firing") return event;
    return {
      ...event,
      payload: {
        summary: summary.slice(0, LONGEST_SUMMARY),
        severity,
        source: new URL(url).host,
        timestamp: since,
        class: rule,
        component: subject || undefined,
      },
      client: "Sendledger",
      client_url: url,
      links: [
        { href: url, text: "The affected rows" },
        { href: runbookUrl, text: "Runbook" },
      ],
    };
  },
  isFinal: (status) => status === 400,
};
