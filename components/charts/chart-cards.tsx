"use client";

import { clsx } from "clsx";
import type { ComponentType, ReactNode } from "react";
import { Card } from "../ui/page";
import { TimeChart, type TimeChartProps } from "./time-chart";
import type { Window } from "./window";

export interface ChartCard extends Omit<TimeChartProps, "window"> {
  description: string;
  /** Stands beside the title. */
  Aside?: ComponentType<{ window: Window }>;
}

export function ChartCards({ charts, window }: { charts: ChartCard[]; window: Window }): ReactNode {
  return (
    <div className={clsx("grid grid-cols-1 gap-4", charts.length > 2 ? "lg:grid-cols-3" : "md:grid-cols-2")}>
      {charts.map(({ description, Aside, ...chart }) => (
        <Card
          key={chart.name}
          title={chart.title}
          description={description}
          actions={Aside && <Aside window={window} />}
        >
          <TimeChart {...chart} window={window} />
        </Card>
      ))}
    </div>
  );
}
