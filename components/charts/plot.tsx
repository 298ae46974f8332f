"use client";

import type { ReactNode } from "react";
import { Bar, CartesianGrid, ComposedChart, Line, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import { formatCount } from "../format";

export interface Series {
  key: string;
  label: string;
  color: "accent" | "good" | "warn" | "bad" | "teal" | "violet" | "plain";
  /** Bars are stacked. A line stands alone. */
  line?: boolean;
  /** A bar that stands beside the stack. */
  beside?: boolean;
  /** A series that this one counts too, as in a funnel. Its bar then adds only the difference. */
  includes?: string;
}

export interface Point {
  label: string;
  values: Record<string, number | undefined>;
}

export interface PlotProps {
  title: string;
  series: readonly Series[];
  points: readonly Point[];
  /** What to say in place of an empty plot. */
  nothing: string;
  /** For values that are not counts. A point without one is then a gap, not a zero. */
  format?(value: number): string;
  /** The top of the axis while every value is zero. */
  emptyTop?: number;
}

const paint = ({ color }: Series): string => `var(--chart-${color})`;

export function Swatch({ series }: { series: Series }): ReactNode {
  return (
    <span
      className={series.line ? "h-0.5 w-2.5 shrink-0" : "size-2 shrink-0 rounded-xs"}
      style={{ background: paint(series) }}
    />
  );
}

function Readout({
  point,
  series,
  format,
}: {
  point: Point | undefined;
  series: readonly Series[];
  format(value: number): string;
}): ReactNode {
  if (!point) return null;
  return (
    <div className="floating grid gap-1 px-2.5 py-2 text-xs">
      <p className="font-medium">{point.label}</p>
      {series
        .filter(({ key }) => point.values[key] !== undefined)
        .map((one) => (
          <p key={one.key} className="flex items-center gap-1.5">
            <Swatch series={one} />
            <span className="mr-auto pr-3 text-muted">{one.label}</span>
            <span className="tabular-nums">{format(point.values[one.key] ?? 0)}</span>
          </p>
        ))}
    </div>
  );
}

const AXIS = { tickLine: false, axisLine: false, tick: { fill: "var(--muted)", fontSize: 11 } };
const HEIGHT = 120;

export function Plot({ title, series, points, nothing, format, emptyTop }: PlotProps): ReactNode {
  if (!points.some(({ values }) => series.some(({ key }) => values[key] !== undefined))) {
    return (
      <p
        className="grid place-items-center rounded-md border border-dashed px-4 text-center text-muted text-xs"
        style={{ height: HEIGHT }}
      >
        {nothing}
      </p>
    );
  }
  const isFlat = points.every(({ values }) => series.every(({ key }) => !values[key]));
  const show = format ?? formatCount;
  const valueIn =
    ({ key, includes = "" }: Series) =>
    ({ values }: Point) =>
      format && values[key] === undefined ? null : (values[key] ?? 0) - (values[includes] ?? 0);
  return (
    <ResponsiveContainer height={HEIGHT}>
      <ComposedChart
        aria-label={title}
        data={[...points]}
        margin={{ top: 6, right: 4, bottom: 0, left: 0 }}
        barCategoryGap="14%"
      >
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis {...AXIS} dataKey="label" height={20} minTickGap={points.length > 10 ? 44 : 4} />
        <YAxis
          {...AXIS}
          width="auto"
          tickCount={3}
          domain={[0, (isFlat && emptyTop) || "auto"]}
          allowDecimals={format !== undefined}
          tickFormatter={show}
        />
        <Tooltip
          isAnimationActive={false}
          cursor={{ stroke: "var(--line-strong)" }}
          content={({ activeIndex }) => <Readout point={points[Number(activeIndex)]} series={series} format={show} />}
        />
        {series.map((one) =>
          one.line ? (
            <Line
              key={one.key}
              dataKey={valueIn(one)}
              stroke={paint(one)}
              strokeWidth={1.5}
              dot={format ? { r: 1.5, fill: paint(one) } : false}
              isAnimationActive={false}
            />
          ) : (
            <Bar
              key={one.key}
              dataKey={valueIn(one)}
              stackId={one.beside ? one.key : "all"}
              fill={paint(one)}
              maxBarSize={44}
              isAnimationActive={false}
            />
          ),
        )}
      </ComposedChart>
    </ResponsiveContainer>
  );
}
