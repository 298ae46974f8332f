import Link from "next/link";
import type { ReactNode } from "react";
import { Legend } from "@/components/charts/legend";
import { Plot, type Point, type Series } from "@/components/charts/plot";
import { formatCount } from "@/components/format";
import { Card } from "@/components/ui/page";
import { addDays, daysThrough } from "@/lib/base/days";
import type { Volume } from "@/lib/reports/volume";
import { type Choices, formatDate, formatRange, lengthOf, rangeBefore } from "./choices";
import { formatRate, LABELS, nameOf, RATED, type Rated, rateOf, rowsBehind, shareOf } from "./figures";

/** A range, and the one before it. */
export interface Compared {
  now: Volume;
  before: Volume;
}

const COLORS = { total: "accent", delivered: "good", bounced: "bad", complaints: "warn" } as const;

/** More would be thinner than a pixel, and the table has them all. */
const MOST_DAYS = 400;
const MOST_GROUPS = 12;

function valueIn(volume: Volume, row: Volume["items"][number] | undefined, name: Rated | "total"): number | undefined {
  return row && (name === "total" ? row.total : rateOf(row, name, volume));
}

/** Each day beside the same day of the range before, or the largest groups beside themselves. */
function pointsOf({ range, by: [key = "day"] }: Choices, { now, before }: Compared, name: Rated | "total"): Point[] {
  const valuesOf = (here: string | null | undefined, earlier = here): Point["values"] => ({
    now: valueIn(
      now,
      now.items.find((row) => row[key] === here),
      name,
    ),
    before: valueIn(
      before,
      before.items.find((row) => row[key] === earlier),
      name,
    ),
  });
  if (key !== "day") {
    const largest = now.items.toSorted((a, b) => b.total - a.total).slice(0, MOST_GROUPS);
    return largest.map((row) => ({ label: nameOf(row, key), values: valuesOf(row[key]) }));
  }
  const from = lengthOf(range) > MOST_DAYS ? addDays(range.through, 1 - MOST_DAYS) : range.from;
  return daysThrough(from, range.through).map((day) => ({
    label: formatDate(day),
    values: valuesOf(day, addDays(day, -lengthOf(range))),
  }));
}

function Measure({
  choices,
  compared,
  name,
}: {
  choices: Choices;
  compared: Compared;
  name: Rated | "total";
}): ReactNode {
  const { now, before } = compared;
  const isRate = name !== "total";
  const share = isRate && shareOf(now.totals, name, now);
  const told = (volume: Volume): string =>
    isRate ? formatRate(rateOf(volume.totals, name, volume)) : formatCount(volume.totals.total);
  const byDay = choices.by[0] === "day";
  const [own, earlier]: [Series, Series] = [
    { key: "now", label: formatRange(choices.range), color: COLORS[name] },
    { key: "before", label: formatRange(rangeBefore(choices.range)), color: "plain", line: byDay, beside: !byDay },
  ];
  return (
    <Card title={LABELS[name]}>
      <p className="-mt-2 flex flex-wrap items-baseline gap-x-2">
        <Link
          href={rowsBehind(choices, now, {}, name)}
          prefetch={false}
          className="font-semibold text-2xl tabular-nums tracking-tight hover:underline"
        >
          {told(now)}
        </Link>
        {share && share.among > 0 && (
          <span className="text-muted">
            {formatCount(share.count)} of {formatCount(share.among)} sent
          </span>
        )}
      </p>
      <Plot
        title={`${LABELS[name]} by ${choices.by[0]}`}
        series={[own, earlier]}
        points={pointsOf(choices, compared, name)}
        format={isRate ? formatRate : undefined}
        emptyTop={isRate ? 0.01 : undefined}
        nothing={
          isRate && now.totals.sent > 0 ? "No provider reported delivery" : `No mail ${isRate ? "was sent" : "came in"}`
        }
      />
      <Legend entries={[own, { ...earlier, value: told(before), href: rowsBehind(choices, before, {}, name) }]} />
    </Card>
  );
}

/** Volume and the three rates, each as a figure and a chart, beside the range before. */
export function Summary(props: { choices: Choices; compared: Compared }): ReactNode {
  return (
    <div className="grid grid-cols-1 gap-4 md:grid-cols-2">
      {(["total", ...RATED] as const).map((name) => (
        <Measure key={name} name={name} {...props} />
      ))}
    </div>
  );
}
