"use client";

import { X } from "lucide-react";
import { parseAsString, useQueryStates } from "nuqs";
import { type ReactNode, useState } from "react";
import { useApi, useList } from "@/components/data/hooks";
import { ListTable } from "@/components/data/loaded";
import { plural } from "@/components/format";
import { Button } from "@/components/ui/button";
import { Select } from "@/components/ui/field";
import { Card, Empty, Page } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Tabs } from "@/components/ui/tabs";
import { Ago } from "@/components/ui/time";
import type { Endpoints as Listed } from "@/lib/engine/webhooks/endpoints";
import type { WebhookView } from "@/lib/engine/webhooks/list";
import { About, Details, State } from "./details";
import { Endpoints } from "./endpoints";

const FILTERS = { state: parseAsString, endpoint: parseAsString, messageId: parseAsString };

const TABS = [
  { value: null, label: "All" },
  { value: "pending", label: "Waiting" },
  { value: "failed", label: "Given up" },
  { value: "delivered", label: "Delivered" },
];

/** One that went at the first attempt says no more, so that the others stand out. */
function Outcome(webhook: WebhookView): ReactNode {
  const { state, attemptCount, lastError } = webhook;
  if (state === "delivered")
    return <span className="text-muted">Delivered{attemptCount > 1 && `, in ${attemptCount} attempts`}</span>;
  return (
    <>
      <State {...webhook} />
      {lastError && (
        <span className="wrap-anywhere line-clamp-1 max-w-xs text-muted text-xs max-sm:hidden">
          {plural(attemptCount, "attempt")}: {lastError}
        </span>
      )}
    </>
  );
}

export function WebhooksPage(): ReactNode {
  const [filter, setFilter] = useQueryStates(FILTERS);
  const endpoints = useApi<Listed>("/webhooks/endpoints").data?.items ?? [];
  const [shown, setShown] = useState<string>();
  const list = useList<WebhookView>("/webhooks", filter);
  const columns: Column<WebhookView>[] = [
    {
      header: "Event",
      cell: ({ id, type, addressMasked }) => (
        <>
          <button type="button" className="link font-mono text-xs max-sm:min-h-11" onClick={() => setShown(id)}>
            {type}
          </button>
          <span className="block max-w-48 truncate text-muted text-xs sm:hidden">{addressMasked}</span>
        </>
      ),
    },
    { header: "About", from: "sm", cell: (webhook) => <About {...webhook} /> },
    { header: "State", cell: (webhook) => <Outcome {...webhook} /> },
    { header: "Endpoint", from: "lg", cell: ({ label }) => <span className="text-muted">{label ?? "Removed"}</span> },
    {
      header: "Created",
      kind: "number",
      from: "sm",
      cell: ({ createdAt }) => (
        <span className="text-muted">
          <Ago time={createdAt} />
        </span>
      ),
    },
  ];
  return (
    <Page
      title="Webhooks"
      description="What Sendledger tells your app. Each is stored with the change that it reports, and retried for about a day."
    >
      <Endpoints />
      <div className="flex flex-wrap items-center gap-2">
        <Tabs label="State" tabs={TABS} value={filter.state} onChange={(state) => setFilter({ state })} />
        {endpoints.length > 1 && (
          <Select
            aria-label="Filter by endpoint"
            value={filter.endpoint ?? ""}
            onChange={({ target }) => setFilter({ endpoint: target.value || null })}
          >
            <option value="">Any endpoint</option>
            {endpoints.map(({ id, label }) => (
              <option key={id} value={id}>
                {label}
              </option>
            ))}
          </Select>
        )}
        {filter.messageId && (
          <Button onClick={() => setFilter({ messageId: null })}>
            <span className="sr-only">Remove the filter</span> One message <X />
          </Button>
        )}
      </div>
      <Card flush>
        <ListTable label="Webhooks" list={list} columns={columns} empty={<Empty title="No webhooks here" />} />
      </Card>
      {shown && <Details id={shown} onClose={() => setShown(undefined)} />}
    </Page>
  );
}
