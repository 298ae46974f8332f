"use client";

import { CircleCheck } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { useList } from "@/components/data/hooks";
import { Loaded, ShowMore } from "@/components/data/loaded";
import { Card, Empty, Page } from "@/components/ui/page";
import { Tabs } from "@/components/ui/tabs";
import type { AlertView } from "@/lib/operations/alerts/list";
import { AlertItem } from "./alert-item";
import { Channels } from "./channels";
import { Rules } from "./rules";
import { type NamedRule, SilenceDialog } from "./silence-dialog";

const TABS = [
  { value: "firing", label: "Firing" },
  { value: "resolved", label: "History" },
] as const;

const NONE = { firing: "No alert is firing", resolved: "No past alerts" };

const isUrgent = ({ state, severity }: AlertView): number => Number(state === "firing" && severity === "critical");
const worstFirst = (a: AlertView, b: AlertView): number => isUrgent(b) - isUrgent(a);

export function AlertsPage(): ReactNode {
  const [state, setState] = useQueryState(
    "state",
    parseAsStringLiteral(TABS.map(({ value }) => value)).withDefault("firing"),
  );
  const [silencing, setSilencing] = useState<NamedRule>();
  const list = useList<AlertView>("/alerts", { state, limit: 10 });
  return (
    <Page title="Alerts" description="Each fires once, and resolves by itself when its trouble ends.">
      <Tabs label="State" tabs={TABS} value={state} onChange={setState} />
      <Card flush>
        <Loaded query={list}>
          {(alerts) =>
            alerts.length === 0 ? (
              <Empty icon={CircleCheck} title={NONE[state]} />
            ) : (
              <ul aria-label="Alerts">
                {alerts.toSorted(worstFirst).map((alert) => (
                  <AlertItem key={alert.id} alert={alert} onSilence={() => setSilencing(alert)} />
                ))}
              </ul>
            )
          }
        </Loaded>
        <ShowMore list={list} />
      </Card>
      <div className="grid grid-cols-1 items-start gap-5 lg:grid-cols-2">
        <Rules onSilence={setSilencing} />
        <Channels />
      </div>
      {silencing && (
        <SilenceDialog rule={silencing.rule} title={silencing.title} onClose={() => setSilencing(undefined)} />
      )}
    </Page>
  );
}
