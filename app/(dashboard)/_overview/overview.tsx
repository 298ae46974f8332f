"use client";

import type { ReactNode } from "react";
import { ChartCards } from "@/components/charts/chart-cards";
import { refreshOf } from "@/components/charts/time-chart";
import { useWindow } from "@/components/charts/window";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { Page } from "@/components/ui/page";
import type { Signals } from "@/lib/reports/signals";
import { BacklogCard } from "./backlog";
import { CHARTS } from "./charts";
import { Headline } from "./headline";
import { PendingAgeCard } from "./pending-age-card";
import { DuplicatesCard, FailuresCard, ReviewShareCard } from "./signal-cards";

export function Overview(): ReactNode {
  const [window, windowPicker] = useWindow();
  const query = useApi<Signals>("/signals", { window }, { every: refreshOf(window) });
  return (
    <Page title="Overview" actions={windowPicker}>
      <div className="grid grid-cols-1 gap-4">
        <BacklogCard />
        {/* On a phone, a long backlog would push the headline off the first screen. */}
        <div className="max-md:order-first">
          <Headline />
        </div>
        <Loaded query={query}>
          {(signals) => (
            <>
              <PendingAgeCard signals={signals} window={window} />
              <div className="grid grid-cols-1 gap-4 md:grid-cols-3">
                <FailuresCard signals={signals} window={window} />
                <DuplicatesCard signals={signals} window={window} />
                <ReviewShareCard signals={signals} window={window} />
              </div>
            </>
          )}
        </Loaded>
        <ChartCards charts={CHARTS} window={window} />
      </div>
    </Page>
  );
}
