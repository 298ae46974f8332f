"use client";

import { createParser, parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { useSyncExternalStore } from "react";
import { DAY } from "@/components/format";
import { addDays, calendarIn, isTimeZone } from "@/lib/base/days";
import { GROUPINGS, type Grouping } from "@/lib/reports/volume-columns";

/** Both days are in it. */
export interface Range {
  from: string;
  through: string;
}

export interface Choices {
  range: Range;
  today: string;
  timeZone: string;
  by: Grouping[];
  filter: Record<"app" | "stream" | "template" | "provider", string | null>;
}

export const isDay = (text: string): boolean => /^2\d{3}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));

const checkedBy = (holds: (text: string) => boolean) =>
  createParser({ parse: (text) => (holds(text) ? text : null), serialize: String });

const PARSERS = {
  from: checkedBy(isDay),
  through: checkedBy(isDay),
  timeZone: checkedBy(isTimeZone),
  by: parseAsStringLiteral(GROUPINGS).withDefault("day"),
  thenBy: parseAsStringLiteral(GROUPINGS),
  app: parseAsString,
  stream: parseAsString,
  template: parseAsString,
  provider: parseAsString,
};

export type Choose = ReturnType<typeof useQueryStates<typeof PARSERS>>[1];

/** Null on the server, which does not know the reader's zone. */
export const useOwnZone = (): string | null =>
  useSyncExternalStore(
    () => () => undefined,
    () => Intl.DateTimeFormat().resolvedOptions().timeZone,
    () => null,
  );

/** What the URL asks for. It is the last seven days unless that says otherwise. */
export function useChoices(ownZone: string): [Choices, Choose] {
  const [{ from, through, timeZone: zone, by, thenBy, ...filter }, choose] = useQueryStates(PARSERS);
  const timeZone = zone ?? ownZone;
  const today = calendarIn(timeZone).dayOf(Date.now());
  const last = through ?? today;
  const range = { from: from && from <= last ? from : addDays(last, -6), through: last };
  return [{ range, today, timeZone, by: thenBy && thenBy !== by ? [by, thenBy] : [by], filter }, choose];
}

export const lengthOf = ({ from, through }: Range): number => (Date.parse(through) - Date.parse(from)) / DAY + 1;

/** As many days, ending where this range begins. */
export const rangeBefore = (range: Range): Range => ({
  from: addDays(range.from, -lengthOf(range)),
  through: addDays(range.from, -1),
});

export function presetsFor(today: string): Record<string, Range> {
  const monthOf = (day: string): string => `${day.slice(0, 8)}01`;
  const endOfLastMonth = addDays(monthOf(today), -1);
  return {
    "Last 7 days": { from: addDays(today, -6), through: today },
    "Last 30 days": { from: addDays(today, -29), through: today },
    "This month": { from: monthOf(today), through: today },
    "Last month": { from: monthOf(endOfLastMonth), through: endOfLastMonth },
  };
}

const dates = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", day: "numeric", month: "short", year: "numeric" });

export const formatRange = ({ from, through }: Range): string => dates.formatRange(new Date(from), new Date(through));

export const formatDate = (day: string, weekday?: "short"): string =>
  new Date(day).toLocaleDateString("en-GB", { timeZone: "UTC", weekday, day: "numeric", month: "short" });
