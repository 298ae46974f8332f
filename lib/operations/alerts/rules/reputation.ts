import { DAY, iso } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { pathTo } from "@/lib/reports/affected";
import { readSenderCounts, type SenderCount, totalOf } from "@/lib/reports/sender-counts";
import { isReal } from "../../doctor/sender";
import { readFailedChecks } from "./failed-checks";
import { type AlertHistory, type Finding, type Rule, thresholdFor } from "./rule";
import { counted } from "./words";

const HARMS = [
  { field: "bounced", name: "bounces", setting: "bouncePercent", did: "bounced", suspendsFrom: "4%" },
  {
    field: "complaints",
    name: "complaints",
    setting: "complaintPercent",
    did: "were reported as spam",
    suspendsFrom: "0.08%",
  },
] as const;
type Harm = (typeof HARMS)[number];

/** The narrowest first. */
const SOURCES: ((count: SenderCount) => string)[] = [
  ({ app, stream, template }) =>
    `${template ? `the template ${template}` : "mail with no template"} on the stream ${stream} of the app ${app}`,
  ({ app, stream }) => `the stream ${stream} of the app ${app}`,
  ({ app }) => `the app ${app}`,
];

const share = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 }).format;

/** A source must have most of the harm, and twice the rate of the rest: the largest has most of anything. */
function sourceOf(counts: readonly SenderCount[], { field }: Harm): string {
  const [allHarmed, allSent] = [totalOf(counts, field), totalOf(counts, "sent")];
  for (const nameOf of SOURCES) {
    for (const name of new Set(counts.filter((count) => count[field] > 0).map(nameOf))) {
      const own = counts.filter((count) => nameOf(count) === name);
      const [harmed, sent] = [totalOf(own, field), totalOf(own, "sent")];
      if (harmed > allHarmed / 2 && harmed * (allSent - sent) >= 2 * (allHarmed - harmed) * sent)
        return `${harmed === allHarmed ? "All" : harmed} of them came from ${name}, whose own rate is ${share(harmed / sent)}.`;
    }
  }
  return "No one app, stream or template accounts for them.";
}

function findHarm(ctx: Context, past: AlertHistory, provider: string, counts: SenderCount[], harm: Harm): Finding[] {
  const levels = ctx.settings.alerts.reputation;
  const subject = `${harm.name} at ${provider}`;
  const [sent, harmed] = [totalOf(counts, "sent"), totalOf(counts, harm.field)];
  if (sent < thresholdFor(past, subject, levels.minimum)) return [];
  if (harmed * 100 < thresholdFor(past, subject, levels[harm.setting]) * sent) return [];
  const now = ctx.clock.now();
  return [
    {
      subject,
      summary:
        `Of the ${counted(sent, "mail")} that ${provider} sent in the last day, ${harmed} (${share(harmed / sent)}) ${harm.did}. ` +
        `Providers suspend an account from ${harm.suspendsFrom}. ${sourceOf(counts, harm)}`,
      path: pathTo("/messages", { provider, fate: harm.field, since: iso(now - DAY) }),
      since: past.openSince(subject) ?? now,
    },
  ];
}

/** What a provider itself says of the account, as SES does. */
async function findNotices(ctx: Context): Promise<Finding[]> {
  const notices = (await readFailedChecks(ctx)).filter(({ check }) => check === "reputation");
  return notices
    .filter(({ subject }, index) => notices.findIndex((other) => other.subject === subject) === index)
    .map(({ subject, summary, since }) => ({ subject, summary: `${subject}: ${summary}`, path: "/senders", since }));
}

export const reputation: Rule = {
  title: "Reputation at risk",
  severity: "warning",
  async find(ctx, past) {
    const counts = await readSenderCounts(ctx, ctx.clock.now() - DAY);
    const harms = [...ctx.providers.values()].filter(isReal).flatMap(({ name }) => {
      const own = counts.filter(({ provider }) => provider === name);
      return HARMS.flatMap((harm) => findHarm(ctx, past, name, own, harm));
    });
    return [...harms, ...(await findNotices(ctx))];
  },
};
