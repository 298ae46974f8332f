import type { NoticeKind } from "@/db/schema/alerts";

/** One change of one alert, as any channel is told it. */
export interface Notice {
  kind: NoticeKind;
  /** The same for every notice of one alert. */
  id: string;
  rule: string;
  subject: string;
  severity: "critical" | "warning" | "info";
  summary: string;
  since: string;
  url: string;
  runbookUrl: string;
  acknowledgedBy: string | null;
}

export interface Format<Settings> {
  kinds: readonly NoticeKind[];
  body(notice: Notice, settings: Settings): object;
  /** Whether the vendor says that a request refused with this status must not be repeated. */
  isFinal(status: number): boolean;
}
