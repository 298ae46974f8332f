"use client";

import { type ReactNode, useEffect, useState } from "react";
import { formatMoment, formatSpan } from "../format";

export function useNow(everyMs = 5000): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** "4 min ago" or "in 30 s", with the exact time on hover. */
export function Ago({ time }: { time: string }): ReactNode {
  const ms = useNow() - Date.parse(time);
  const relative = ms < 0 ? `in ${formatSpan(-ms)}` : `${formatSpan(ms)} ago`;
  return (
    <time dateTime={time} title={new Date(time).toString()} className="whitespace-nowrap tabular-nums">
      {Math.abs(ms) < 2000 ? "just now" : relative}
    </time>
  );
}

/** The time on the reader's clock, with the date if it is not today. */
export function Moment({ time }: { time: string }): ReactNode {
  return (
    <time dateTime={time} title={time} className="whitespace-nowrap tabular-nums">
      {formatMoment(time)}
    </time>
  );
}
