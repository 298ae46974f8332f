"use client";

import { clsx } from "clsx";
import type { ReactNode } from "react";
import { Card } from "../ui/page";
import { TimeChart, type TimeChartProps } from "./time-chart";
import type { Window } from "./window";

export type ChartCard = Omit<TimeChartProps, "window"> & { description: string };

export function ChartCards({ charts, window }: { charts: ChartCard[]; window: Window }): ReactNode {
  return (
    <div className={clsx("grid grid-cols-1 gap-4", charts.length > 2 ? "lg:grid-cols-3" : "md:grid-cols-2")}>
      {charts.map(({ description, ...chart }) => (
        <Card key={chart.name} title={chart.title} description={description}>
          <TimeChart {...chart} window={window} />
        </Card>
      ))}
    </div>
  );
}
