import { clsx } from "clsx";
import type { ReactNode } from "react";
import { Findings } from "@/components/findings";
import { formatCount, formatShare, plural } from "@/components/format";
import { Badge, type Tone } from "@/components/ui/badge";
import { TextLink } from "@/components/ui/links";
import { Card } from "@/components/ui/page";
import { Ago } from "@/components/ui/time";
import type { Senders, SenderView } from "@/lib/operations/senders/list";

type Levels = Senders["warnAt"];

const RATES = [
  ["bounceRate", "Bounced"],
  ["complaintRate", "Complaints"],
] as const;

const isHigh = (sender: SenderView, warnAt: Levels, rate: (typeof RATES)[number][0]): boolean =>
  sender.sent >= warnAt.minimum && sender[rate] >= warnAt[rate];

const isAtRisk = (sender: SenderView, warnAt: Levels): boolean => RATES.some(([rate]) => isHigh(sender, warnAt, rate));

export function standingOf(sender: SenderView, warnAt: Levels): { rank: number; tone: Tone; label: string } {
  const count = (level: string): number => sender.findings.filter((finding) => finding.level === level).length;
  if (count("problem") > 0) return { rank: 0, tone: "bad", label: plural(count("problem"), "problem") };
  if (isAtRisk(sender, warnAt)) return { rank: 1, tone: "bad", label: "Reputation at risk" };
  if (count("warning") > 0) return { rank: 2, tone: "warn", label: plural(count("warning"), "warning") };
  return sender.checkedAt
    ? { rank: 4, tone: "good", label: "Fine" }
    : { rank: 3, tone: "plain", label: "Not checked yet" };
}

function Figure({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <div className="min-w-0">
      <dt className="text-muted text-xs">{name}</dt>
      <dd className="wrap-anywhere tabular-nums">{children}</dd>
    </div>
  );
}

export function SenderCard({ sender, warnAt }: { sender: SenderView; warnAt: Levels }): ReactNode {
  const { domain, apps, providers, checkedAt, findings, sent } = sender;
  const { tone, label } = standingOf(sender, warnAt);
  const faults = findings.filter(({ level }) => level !== "ok");
  const passed = findings.filter(({ level }) => level === "ok");
  return (
    <Card
      flush
      title={domain}
      description={
        checkedAt && (
          <>
            Checked <Ago time={checkedAt} />
          </>
        )
      }
      actions={
        <Badge dot tone={tone}>
          {label}
        </Badge>
      }
    >
      <dl className="grid grid-cols-2 gap-4 p-4 sm:grid-cols-5">
        <Figure name="Apps">{apps.join(", ")}</Figure>
        <Figure name="Providers">{providers.join(", ")}</Figure>
        <Figure name="Sent">{formatCount(sent)}</Figure>
        {RATES.map(([rate, name]) => (
          <Figure key={rate} name={name}>
            <span className={clsx(isHigh(sender, warnAt, rate) && "font-semibold text-bad")}>
              {formatShare(sender[rate])}
            </span>
            <p className="text-muted text-xs">
              {sent < warnAt.minimum ? "too little mail to judge" : `keep under ${formatShare(warnAt[rate])}`}
            </p>
          </Figure>
        ))}
      </dl>
      {isAtRisk(sender, warnAt) && (
        <p className="border-t px-4 py-3">
          A provider may suspend the account if this goes on.{" "}
          <TextLink href="/alerts/runbook#reputation">What to do</TextLink>
        </p>
      )}
      {faults.length > 0 && (
        <div className="border-t">
          <Findings label={`What to mend for ${domain}`} findings={faults} />
        </div>
      )}
      {passed.length > 0 && (
        <details className="border-t">
          <summary className="cursor-pointer px-4 py-3 text-muted">{plural(passed.length, "check")} passed</summary>
          <Findings label={`What passed for ${domain}`} findings={passed} />
        </details>
      )}
    </Card>
  );
}
