"use client";

import type { ReactNode } from "react";
import type { Series } from "@/components/charts/plot";
import { TimeChart, type TimeChartProps } from "@/components/charts/time-chart";
import type { Window } from "@/components/charts/window";
import { formatSeconds } from "@/components/format";
import { useInstallation } from "@/components/shell/installation";
import { Card } from "@/components/ui/page";
import { SUPPRESSIONS } from "@/components/words";

const PROVIDER_COLORS: Series["color"][] = ["warn", "teal", "accent", "bad", "good"];

function chartsFor(providers: string[]): (Omit<TimeChartProps, "window"> & { description: string })[] {
  return [
    {
      name: "traffic",
      title: "Messages against attempts",
      description: "The line rises above the bars when mail is retried.",
      nothing: "No mail in this window.",
      series: [
        { key: "messages", label: "Emails", color: "plain" },
        { key: "attempts", label: "Attempts", color: "accent", line: true },
      ],
    },
    {
      name: "verifications",
      title: "Verifications",
      description: "How far each has come, by when it was created.",
      nothing: "No sign-ups in this window.",
      series: [
        { key: "confirmed", label: "Confirmed", color: "good" },
        { key: "delivered", label: "Delivered", color: "teal", includes: "confirmed" },
        { key: "accepted", label: "Accepted", color: "accent", includes: "delivered" },
        { key: "created", label: "Created", color: "plain", includes: "accepted" },
      ],
    },
    {
      name: "throttled",
      title: "429s",
      description: "Attempts that were told to slow down.",
      nothing: "No provider asked us to slow down.",
      series: providers.map((key, index) => ({ key, label: key, color: PROVIDER_COLORS[index] ?? "plain" })),
    },
    {
      name: "delays",
      title: "Retry delays",
      description: "The mean wait after a failed attempt, by its reason.",
      nothing: "No attempt had to wait.",
      format: formatSeconds,
      series: [
        { key: "retry_after", label: "The provider asked", color: "warn", line: true },
        { key: "backoff", label: "Our backoff", color: "accent", line: true },
      ],
    },
    {
      name: "suppressions",
      title: "Suppressions added",
      description: "Addresses, by reason.",
      nothing: "Nobody was suppressed in this window.",
      series: [
        { key: "invalid_recipient", label: SUPPRESSIONS.invalid_recipient, color: "bad" },
        { key: "complaint", label: SUPPRESSIONS.complaint, color: "warn" },
        { key: "unsubscribe", label: SUPPRESSIONS.unsubscribe, color: "teal" },
        { key: "manual", label: SUPPRESSIONS.manual, color: "plain" },
      ],
    },
  ];
}

export function Activity({ window }: { window: Window }): ReactNode {
  return (
    <div className="grid grid-cols-1 gap-4 md:grid-cols-6">
      {chartsFor(useInstallation().providers).map(({ description, ...chart }, index) => (
        <Card
          key={chart.name}
          title={chart.title}
          description={description}
          className={index < 2 ? "md:col-span-3" : "md:col-span-2"}
        >
          <TimeChart {...chart} window={window} />
        </Card>
      ))}
    </div>
  );
}
