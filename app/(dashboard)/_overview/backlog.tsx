"use client";

import type { ReactNode } from "react";
import { TimeChart } from "@/components/charts/time-chart";
import { withParams } from "@/components/data/api";
import { useApi } from "@/components/data/hooks";
import { formatCount, formatRate, formatSpan, plural } from "@/components/format";
import { Figure } from "@/components/ui/figure";
import { TextLink } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { Card } from "@/components/ui/page";
import type { Backlog } from "@/lib/reports/backlog";

type Queue = Backlog["items"][number];

/** Mail that leaves within this time is only passing through. */
const PASSING_SECONDS = 10;

const isBacklog = ({ waiting, oldestSeconds }: Queue): boolean => waiting > 0 && oldestSeconds >= PASSING_SECONDS;

function StreamQueue({ queue }: { queue: Queue }): ReactNode {
  const { stream, waiting, scheduled, oldestSeconds, perSecond, drainsInSeconds, waitsFor, expiring } = queue;
  return (
    <section aria-label={`The stream ${stream}`} className="grid grid-cols-1 gap-3">
      <p className="wrap-anywhere">
        <TextLink href={withParams("/messages", { stream, due: true })}>
          {plural(waiting, "email waits", "emails wait")}
        </TextLink>{" "}
        on the stream <strong className="font-medium">{stream}</strong>
        {waitsFor && `, because ${waitsFor}`}.
      </p>
      <dl className="grid grid-cols-3 gap-4">
        <Figure label="Longest wait" value={formatSpan(oldestSeconds * 1000)}>
          {scheduled > 0 && `${formatCount(scheduled)} more are scheduled`}
        </Figure>
        <Figure label="Leaving" value={perSecond > 0 ? formatRate(perSecond) : "None"}>
          over the last minute
        </Figure>
        <Figure label="Clear in" value={drainsInSeconds === null ? "Unknown" : formatSpan(drainsInSeconds * 1000)}>
          {drainsInSeconds === null ? "while this mail stands still" : "at the present rate"}
        </Figure>
      </dl>
      {expiring > 0 && (
        <Notice tone="bad">
          At this rate, about {plural(expiring, "email")} will expire before {expiring === 1 ? "its" : "their"} turn.
          Ask the provider for a higher limit, or give the stream a second provider and <code>overflowAfter</code>.
        </Notice>
      )}
    </section>
  );
}

/** Shown only while mail waits. */
export function BacklogCard(): ReactNode {
  const queues = useApi<Backlog>("/backlog").data?.items.filter(isBacklog) ?? [];
  if (queues.length === 0) return null;
  return (
    <Card title="Waiting to be sent">
      <div className="grid grid-cols-1 items-start gap-x-8 gap-y-4 lg:grid-cols-2">
        <div className="grid grid-cols-1 gap-5">
          {queues.map((queue) => (
            <StreamQueue key={queue.stream} queue={queue} />
          ))}
        </div>
        <TimeChart
          name="flow"
          window="15m"
          title="Mail in and out over the last 15 minutes"
          nothing="Nothing came in or left in the last 15 minutes."
          series={[
            { key: "messages", label: "Came in, last 15 min", color: "plain" },
            { key: "accepted", label: "Sent", color: "accent", line: true },
          ]}
        />
      </div>
    </Card>
  );
}
