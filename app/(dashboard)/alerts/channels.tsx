"use client";

import { BellOff } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction, useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { plural } from "@/components/format";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { Card, Empty } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import type { ChannelTest, ChannelView } from "@/lib/operations/alerts/check-channel";
import { channelLabel } from "./words";

async function sendTest(id: string): Promise<void> {
  const { error } = await api.post<ChannelTest>(`/alerts/channels/${id}/test`);
  if (error !== null) throw new Error(`The channel did not take the test: ${error}`);
}

function TestButton({ id }: ChannelView): ReactNode {
  const test = useAction(() => sendTest(id), { done: "The channel took a test alert and its resolution." });
  return (
    useCan("operate") && (
      <Button size="small" busy={test.isPending} onClick={() => test.mutate()}>
        Send a test
      </Button>
    )
  );
}

const COLUMNS: Column<ChannelView>[] = [
  {
    header: "Channel",
    cell: ({ type, host, lastError }) => (
      <div className="wrap-anywhere">
        <span className="font-medium">{channelLabel(type)}</span> <span className="text-muted">{host}</span>
        {lastError && <p className="text-bad text-xs">{lastError}</p>}
      </div>
    ),
  },
  {
    header: "Hears",
    from: "sm",
    cell: ({ rules }) => (
      <span className="whitespace-nowrap text-muted">{rules ? plural(rules.length, "rule") : "All rules"}</span>
    ),
  },
  { header: "Actions", kind: "actions", cell: (channel) => <TestButton {...channel} /> },
];

export function Channels(): ReactNode {
  const list = useList<ChannelView>("/alerts/channels");
  const empty = (
    <Empty icon={BellOff} title="Alerts reach nobody">
      Add Slack, PagerDuty or a webhook under <code>alerts.channels</code> in sendledger.yaml.
    </Empty>
  );
  return (
    <Card flush title="Channels">
      <ListTable label="Channels" list={list} columns={COLUMNS} empty={empty} />
    </Card>
  );
}
