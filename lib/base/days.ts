// Days of the calendar, written `2026-01-15`. A browser loads this file too, so it imports nothing.

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

export const addDays = (day: string, days: number): string =>
  new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);

/** From `first` through `last`. */
export const daysThrough = (first: string, last: string): string[] =>
  Array.from({ length: (Date.parse(last) - Date.parse(first)) / DAY + 1 }, (_, index) => addDays(first, index));

export interface Calendar {
  dayOf(time: number): string;
  startOf(day: string): number;
}

/** Throws a RangeError for a zone that is not known. */
export function calendarIn(timeZone: string): Calendar {
  // Sweden writes a date as ISO 8601 does.
  const dayOf = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short" }).format;
  return {
    dayOf,
    // A search, because a change of clocks can skip midnight or repeat it.
    startOf(day) {
      let [before, within] = [Date.parse(day) - DAY, Date.parse(day) + DAY];
      while (within - before > MINUTE) {
        const middle = before + Math.floor((within - before) / MINUTE / 2) * MINUTE;
        if (dayOf(middle) < day) before = middle;
        else within = middle;
      }
      return within;
    },
  };
}

export function isTimeZone(name: string): boolean {
  try {
    return Boolean(calendarIn(name));
  } catch {
    return false;
  }
}
