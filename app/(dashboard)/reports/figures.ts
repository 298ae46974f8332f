import { type Params, withParams } from "@/components/data/api";
import { formatShare } from "@/components/format";
import { addDays, calendarIn } from "@/lib/base/days";
import type { Figures, Group, Volume } from "@/lib/reports/volume";
import {
  COLUMN_FILTERS,
  type ColumnFilter,
  type ColumnName,
  GROUPINGS,
  type Grouping,
} from "@/lib/reports/volume-columns";
import { type Choices, formatDate } from "./choices";

export const LABELS: Record<ColumnName, string> = {
  total: "Emails",
  sent: "Sent",
  delivered: "Delivered",
  bounced: "Bounced",
  refused: "Refused",
  complaints: "Complaints",
  needsReview: "In review",
  waiting: "Waiting",
  closed: "Closed",
};

export const RATED = ["delivered", "bounced", "complaints"] as const;
export type Rated = (typeof RATED)[number];

export const isRated = (name: ColumnName): name is Rated => RATED.some((rated) => rated === name);

/** Whether everything that `group` names is so in `part`. */
export const isWithin = (group: Group, part: Group): boolean =>
  GROUPINGS.every((key) => group[key] === undefined || group[key] === part[key]);

/** So many of so many that were sent. Delivery leaves out the providers that never report it, and a relay can bounce what it never took. */
export function shareOf(row: Group & Figures, name: Rated, { unreported }: Volume): { count: number; among: number } {
  const unknown = name === "delivered" ? unreported.filter((part) => isWithin(row, part)) : [];
  const less = (field: "sent" | "delivered"): number => unknown.reduce((sum, part) => sum + part[field], 0);
  const count = row[name] - less("delivered");
  return { count, among: Math.max(row.sent - less("sent"), count) };
}

export function rateOf(row: Group & Figures, name: Rated, volume: Volume): number | undefined {
  const { count, among } = shareOf(row, name, volume);
  return among > 0 ? count / among : undefined;
}

const shares = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });

/** Finer than elsewhere, since 99.6% and 100% are different weeks. */
export function formatRate(rate: number | undefined): string {
  if (rate === undefined) return "–";
  return rate < 0.01 ? formatShare(rate) : shares.format(rate);
}

export const nameOf = (group: Group, key: Grouping): string =>
  key === "day" ? formatDate(group.day ?? "", "short") : (group[key] ?? `No ${key}`);

/** The list of the emails that one number counts. */
export function rowsBehind({ filter, timeZone }: Choices, volume: Volume, group: Group, name: ColumnName): string {
  const {
    day,
    app = filter.app,
    stream = filter.stream,
    template = filter.template,
    provider = filter.provider,
  } = group;
  const startOf = (date: string): string => new Date(calendarIn(timeZone).startOf(date)).toISOString();
  const { state, ...column }: ColumnFilter = COLUMN_FILTERS[name];
  const params: Params = {
    since: day ? startOf(day) : volume.since,
    until: day ? startOf(addDays(day, 1)) : volume.until,
    without: (["template", "provider"] as const).filter((key) => group[key] === null).join(),
    state: state?.join(),
  };
  return withParams("/messages", { ...params, app, stream, template, provider, ...column });
}
