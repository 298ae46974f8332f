"use client";

import { Radar } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { formatRate, formatShare, formatSpan, plural } from "@/components/format";
import { wordsFor } from "@/components/messages/attempt-words";
import { useCan } from "@/components/shell/viewer";
import { Badge, type Tone } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Figure } from "@/components/ui/figure";
import { RowLink } from "@/components/ui/links";
import { Card } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { Ago } from "@/components/ui/time";
import { gistOf } from "@/lib/base/gist";
import type { ProviderView } from "@/lib/reports/providers";
import { Conditions } from "./conditions";
import { Failures } from "./failures";
import { PauseButton } from "./pause-button";

const STATES: Record<ProviderView["state"], { label: string; tone: Tone }> = {
  healthy: { label: "Healthy", tone: "good" },
  throttled: { label: "Slowed down", tone: "warn" },
  failing: { label: "Failing", tone: "bad" },
  held: { label: "Not sending", tone: "bad" },
  paused: { label: "Paused", tone: "warn" },
};

const ERROR_COLUMNS: Column<ProviderView["lastErrors"][number]>[] = [
  {
    header: "Last errors",
    cell: ({ messageId, outcome, scope }) => (
      <span className="whitespace-nowrap">
        <RowLink href={`/messages/${messageId}`}>{outcome && wordsFor(outcome, scope).label}</RowLink>
      </span>
    ),
  },
  { header: "Status", cell: ({ status }) => <Badge>{status ?? "No reply"}</Badge> },
  {
    header: "Reply",
    from: "md",
    cell: ({ body }) => <span className="wrap-anywhere line-clamp-1 text-muted">{gistOf(body)}</span>,
  },
  {
    header: "When",
    kind: "number",
    cell: ({ startedAt }) => (
      <span className="text-muted">
        <Ago time={startedAt} />
      </span>
    ),
  },
];

const RECENT_SECONDS = 300;

function Figures({ provider: { recent, rateLimit, reconciler } }: { provider: ProviderView }): ReactNode {
  const { attempts, accepted, latencyP50Ms, latencyP95Ms } = recent;
  return (
    <dl className="grid grid-cols-2 gap-4 md:grid-cols-4">
      <Figure label="Attempts, last 5 min" value={formatRate(attempts / RECENT_SECONDS)}>
        {rateLimit === null ? "No limit so far" : `Paced to ${formatRate(rateLimit)}`}
      </Figure>
      <Figure label="Accepted" value={attempts === 0 ? "–" : formatShare(accepted / attempts)}>
        of {plural(attempts, "attempt")}
      </Figure>
      <Figure label="Median latency" value={latencyP50Ms === null ? "–" : formatSpan(latencyP50Ms)}>
        {latencyP95Ms !== null && `95th percentile ${formatSpan(latencyP95Ms)}`}
      </Figure>
      <Figure label="Delivery reports" value={reconciler ? formatSpan(reconciler.lagSeconds * 1000) : "–"}>
        {reconciler ? "behind the provider" : "We do not ask for them"}
      </Figure>
    </dl>
  );
}

export function ProviderCard({ provider }: { provider: ProviderView }): ReactNode {
  const { name, type, state, pause, lastErrors } = provider;
  const probe = useAction(() => api.post<{ probing: boolean }>(`/providers/${encodeURIComponent(name)}/probe`), {
    done: ({ probing }) => (probing ? "The next waiting message probes it now." : "It has recovered already."),
  });
  const canProbe =
    useCan("operate") && !pause && (state === "held" || state === "throttled" || provider.heldSenders.length > 0);
  return (
    <Card
      flush
      title={
        <>
          {name}{" "}
          <Badge dot tone={STATES[state].tone}>
            {STATES[state].label}
          </Badge>{" "}
          <span className="font-normal text-muted">{type}</span>
        </>
      }
      actions={
        <>
          {canProbe && (
            <Button size="small" onClick={() => probe.mutate()}>
              <Radar /> Probe now
            </Button>
          )}
          <PauseButton kind="provider" name={name} paused={pause !== null} />
        </>
      }
    >
      <div className="grid grid-cols-1 gap-4 p-4">
        <Conditions provider={provider} />
        <Failures provider={provider} />
        <Figures provider={provider} />
      </div>
      {lastErrors.length > 0 && (
        <div className="border-t">
          <Table
            label={`Last errors of ${name}`}
            rows={lastErrors}
            columns={ERROR_COLUMNS}
            rowId={({ messageId, number }) => `${messageId} ${number}`}
          />
        </div>
      )}
    </Card>
  );
}
