"use client";

import { ArrowRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { formatMoment, formatSpan, inLocalTime } from "@/components/format";
import { useCan } from "@/components/shell/viewer";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import { Ago, Moment } from "@/components/ui/time";
import type { AlertView } from "@/lib/operations/alerts/list";
import { channelLabel } from "./words";

function State({ state, severity }: AlertView): ReactNode {
  if (state === "resolved") return <Badge tone="good">Resolved</Badge>;
  return (
    <Badge dot tone={severity === "critical" ? "bad" : "warn"}>
      {severity === "critical" ? "Critical" : "Warning"}
    </Badge>
  );
}

function whoWasTold({ announcedAt, silencedUntil, notices }: AlertView): string | null {
  if (announcedAt === null)
    return silencedUntil ? "Not sent: silenced" : "Not sent: silenced then, or part of another alert";
  const told = notices.filter(({ kind, state }) => kind === "firing" && state === "delivered");
  return told.length > 0
    ? `Sent to ${[...new Set(told.map(({ channel }) => channelLabel(channel)))].join(", ")}`
    : null;
}

export function AlertItem({ alert, onSilence }: { alert: AlertView; onSilence(): void }): ReactNode {
  const { id, title, subject, summary, path, runbookUrl, firedAt, resolvedAt, acknowledgedBy, notices } = alert;
  const canAct = useCan("operate") && resolvedAt === null;
  const acknowledge = useAction(() => api.post(`/alerts/${id}/acknowledge`), { done: "Acknowledged." });
  const unsent = notices.find(({ lastError }) => lastError !== null);
  const facts = [
    resolvedAt && `Lasted ${formatSpan(Date.parse(resolvedAt) - Date.parse(firedAt))}`,
    acknowledgedBy && `Acknowledged by ${acknowledgedBy}`,
    whoWasTold(alert),
  ];
  return (
    <li className="grid grid-cols-1 gap-2 border-t p-4 first:border-t-0">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <State {...alert} />
        {alert.silencedUntil && <Badge>Silenced until {formatMoment(alert.silencedUntil, "short")}</Badge>}
        <h2 className="font-semibold">{title}</h2>
        {subject && <code className="text-muted">{subject}</code>}
        <span className="ml-auto text-muted text-xs">
          Fired {resolvedAt ? <Moment time={firedAt} /> : <Ago time={firedAt} />}
        </span>
      </div>
      <p className="wrap-anywhere max-w-4xl">{inLocalTime(summary)}</p>
      {unsent && (
        <Notice tone="warn">
          {channelLabel(unsent.channel)} {unsent.state === "failed" ? "did not take this" : "is being retried"}:{" "}
          {unsent.lastError}
        </Notice>
      )}
      <div className="flex flex-wrap items-center gap-2">
        <Button asChild size="small" variant={resolvedAt ? "plain" : "primary"}>
          <Link prefetch={false} href={path}>
            {path.includes("pause=") ? "Go to the pause" : "Open the rows"} <ArrowRight />
          </Link>
        </Button>
        {canAct && !acknowledgedBy && (
          <Button size="small" busy={acknowledge.isPending} onClick={() => acknowledge.mutate()}>
            Acknowledge
          </Button>
        )}
        {canAct && !alert.silencedUntil && (
          <Button size="small" onClick={onSilence}>
            Silence
          </Button>
        )}
        <Button asChild size="small" variant="quiet">
          <a href={runbookUrl}>Runbook</a>
        </Button>
        <span className="wrap-anywhere text-muted text-xs sm:ml-auto">{facts.filter(Boolean).join(" · ")}</span>
      </div>
    </li>
  );
}
