"use client";

import type { ReactNode } from "react";
import { ChartCards } from "@/components/charts/chart-cards";
import { useWindow } from "@/components/charts/window";
import { withParams } from "@/components/data/api";
import { useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { plural } from "@/components/format";
import { useInstallation } from "@/components/shell/installation";
import { TextLink } from "@/components/ui/links";
import { Card, Page } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import type { ProviderView } from "@/lib/reports/providers";
import type { Streams } from "@/lib/reports/streams";
import { chartsFor } from "./charts";
import { Doctor } from "./doctor";
import { PauseButton, PausedBy } from "./pause-button";
import { ProviderCard } from "./provider-card";

type Flow = Streams["templates"][number] & { providers?: string[] };

function Flows({
  kind,
  title,
  flows,
}: {
  kind: "stream" | "app" | "template";
  title: string;
  flows: Flow[];
}): ReactNode {
  const columns: Column<Flow>[] = [
    {
      header: "Name",
      cell: ({ name, providers, pause }) => (
        <>
          <span className="font-medium">{name}</span>{" "}
          {providers && <span className="text-muted">through {providers.join(", then ")}</span>}
          {pause && (
            <p className="wrap-anywhere text-warn text-xs">
              <PausedBy pause={pause} />
            </p>
          )}
        </>
      ),
    },
    {
      header: "Waiting",
      kind: "number",
      cell: ({ name, waiting }) =>
        waiting === 0 ? (
          <span className="text-muted">none</span>
        ) : (
          <TextLink href={withParams("/messages", { state: "pending_delivery", [kind]: name })}>
            {plural(waiting, "message")}
          </TextLink>
        ),
    },
    {
      header: "Actions",
      kind: "actions",
      cell: ({ name, pause }) => <PauseButton kind={kind} name={name} paused={pause !== null} />,
    },
  ];
  return (
    <Card flush title={title}>
      <Table label={title} rows={flows} columns={columns} rowId={({ name }) => name} />
    </Card>
  );
}

export function Providers(): ReactNode {
  const providers = useApi<{ items: ProviderView[] }>("/providers", undefined, { every: 2000 });
  const [window, windowPicker] = useWindow();
  const charts = chartsFor(useInstallation().providers);
  const flows = useApi<Streams>("/streams");
  return (
    <Page
      title="Providers"
      description="How each provider is doing, and the switches that stop a provider, a stream, an app or a template."
      actions={windowPicker}
    >
      <div className="grid grid-cols-1 gap-4">
        <Loaded query={providers}>
          {({ items }) => items.map((provider) => <ProviderCard key={provider.name} provider={provider} />)}
        </Loaded>
        <ChartCards charts={charts} window={window} />
        <Loaded query={flows}>
          {({ streams, apps, templates }) => (
            <div className="grid grid-cols-1 items-start gap-4 md:grid-cols-2">
              <div className="grid grid-cols-1 gap-4">
                <Flows kind="stream" title="Streams" flows={streams} />
                {(apps.length > 1 || apps.some(({ pause }) => pause)) && <Flows kind="app" title="Apps" flows={apps} />}
              </div>
              <Flows kind="template" title="Templates" flows={templates} />
            </div>
          )}
        </Loaded>
        <Doctor />
      </div>
    </Page>
  );
}
