const counts = new Intl.NumberFormat("en");
const shares = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 });

/** As in `lib/base/clock.ts`, which a browser cannot load. */
export const DAY = 86_400_000;

export const formatCount = (count: number): string => counts.format(count);
export const formatShare = (ratio: number): string => shares.format(ratio);

/** A number with what it counts: "1 message", "2,400 attempts". */
export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

/** A length of time, as precisely as a person would say it. */
export function formatSpan(ms: number, digits = 0): string {
  const seconds = ms / 1000;
  const round = (value: number): number => Number(value.toFixed(value < 10 ? digits : 0));
  if (ms > 0 && ms < 1000) return `${Math.round(ms)} ms`;
  if (seconds < 90) return `${round(seconds)} s`;
  if (seconds < 90 * 60) return `${round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${round(seconds / 3600)} h`;
  return `${round(seconds / 86_400)} days`;
}

/** For measurements, where the middle of an axis to 3 h must not read 2 h. */
export const formatSeconds = (seconds: number): string => formatSpan(seconds * 1000, 1);

export const formatDay = (date: Date): string => date.toLocaleDateString("en-GB", { day: "numeric", month: "short" });

/** On the reader's clock, and with its zone, since alerts and logs give UTC. */
export function formatMoment(time: string, timeStyle: "short" | "medium" = "medium"): string {
  const date = new Date(time);
  const clock = date.toLocaleTimeString("en-GB", {
    hour: "2-digit",
    minute: "2-digit",
    second: timeStyle === "medium" ? "2-digit" : undefined,
    timeZoneName: "short",
  });
  return date.toDateString() === new Date().toDateString() ? clock : `${formatDay(date)}, ${clock}`;
}

/** For someone who may read it on another day, in another time zone. */
export const formatForElsewhere = (time: string): string =>
  new Date(time).toLocaleString("en-GB", {
    day: "numeric",
    month: "long",
    hour: "2-digit",
    minute: "2-digit",
    timeZoneName: "short",
  });

/** An alert's summary is written for channels, in UTC. On a page it stands beside times on the reader's clock. */
export const inLocalTime = (summary: string): string =>
  summary.replace(/(\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC/g, (_, day, time) => formatMoment(`${day}T${time}Z`, "short"));

export function formatRate(perSecond: number): string {
  const [rate, unit] = perSecond < 1 ? [perSecond * 60, "minute"] : [perSecond, "second"];
  return `${formatCount(Number(rate.toPrecision(2)))} a ${unit}`;
}
