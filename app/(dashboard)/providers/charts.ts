import type { ChartCard } from "@/components/charts/chart-cards";
import type { Series } from "@/components/charts/plot";
import { formatSeconds } from "@/components/format";

const PROVIDER_COLORS: Series["color"][] = ["warn", "teal", "accent", "bad", "good"];

export const chartsFor = (providers: string[]): ChartCard[] => [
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
];
