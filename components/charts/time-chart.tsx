"use client";

import type { ReactNode } from "react";
import type { Chart, ChartName } from "@/lib/reports/charts";
import { useApi } from "../data/hooks";
import { Loaded } from "../data/loaded";
import { formatCount, formatDay } from "../format";
import { Legend, type LegendEntry } from "./legend";
import { Plot, type PlotProps, type Point } from "./plot";
import type { Window } from "./window";

export interface TimeChartProps extends Omit<PlotProps, "points"> {
  name: ChartName;
  window: Window;
  /** Without it, the legend gives each series' total. */
  legend?: readonly LegendEntry[];
  /** Makes the series to draw from those that the API gives. */
  derive?(values: Point["values"]): Point["values"];
}

function labelOf(time: string, stepMs: number): string {
  const date = new Date(time);
  const clock = date.toLocaleTimeString("en-GB", { timeStyle: stepMs < 60_000 ? "medium" : "short" });
  return stepMs >= 3_600_000 ? `${formatDay(date)} ${clock}` : clock;
}

/** A long window costs the database more, and its bars move less. */
export const refreshOf = (window: Window): number => (window === "15m" || window === "1h" ? 5000 : 30_000);

export const useChart = (name: ChartName, window: Window) =>
  useApi<Chart>(`/charts/${name}`, { window }, { every: refreshOf(window) });

export const totalOf = (points: Chart["points"], key: string): number =>
  points.reduce((sum, { values }) => sum + (values[key] ?? 0), 0);

export function TimeChart({ name, window, legend, derive, ...plot }: TimeChartProps): ReactNode {
  const chart = useChart(name, window);
  return (
    <div className="grid min-h-38 content-start grid-cols-1 gap-2">
      <Loaded query={chart}>
        {({ stepMs, points }) => {
          const total = (key: string): string => formatCount(totalOf(points, key));
          return (
            <>
              <Plot
                {...plot}
                points={points.map(({ at, values }) => ({
                  label: labelOf(at, stepMs),
                  values: derive?.(values) ?? values,
                }))}
              />
              <Legend
                entries={
                  legend ?? plot.series.map((one) => ({ ...one, value: plot.format ? undefined : total(one.key) }))
                }
              />
            </>
          );
        }}
      </Loaded>
    </div>
  );
}
