import type { Format, Notice } from "./format";

/** Slack's three control characters. Left as they are, a name could mention everyone or forge a link. */
const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function headline({ kind, rule, subject, acknowledgedBy }: Notice): string {
  const state = { firing: "Firing", resolved: "Resolved", acknowledged: `Acknowledged by ${acknowledgedBy}` }[kind];
  return `${state}: ${rule}${subject && ` (${subject})`}`;
}

const plain = (text: string) => ({ type: "plain_text", text, emoji: false });

/** An incoming webhook. Only the two links are markup; `text` is what a notification shows. */
export const slack: Format<unknown> = {
  kinds: ["firing", "acknowledged", "resolved"],
  body(notice) {
    const summary = notice.kind === "resolved" ? `It was: ${notice.summary}` : notice.summary;
    const links = `<${escaped(notice.url)}|Open the affected rows>  ·  <${escaped(notice.runbookUrl)}|Runbook>`;
    return {
      text: escaped(`${headline(notice)}. ${summary}`),
      mrkdwn: false,
      unfurl_links: false,
      blocks: [
        { type: "header", text: plain(headline(notice).slice(0, 150)) },
        { type: "section", text: plain(summary) },
        { type: "section", text: { type: "mrkdwn", text: links, verbatim: true } },
      ],
    };
  },
  // A bad payload, a revoked hook or an archived channel.
  isFinal: (status) => [400, 403, 404, 410].includes(status),
};
