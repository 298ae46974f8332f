"use client";

import Link from "next/link";
import { useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useAction, useApi, useList } from "@/components/data/hooks";
import { ListTable, Loaded } from "@/components/data/loaded";
import { useCan } from "@/components/shell/viewer";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Card, Empty, Facts, Page, Raw } from "@/components/ui/page";
import type { Column } from "@/components/ui/table";
import { Tabs } from "@/components/ui/tabs";
import { Ago } from "@/components/ui/time";
import type { WebhookView } from "@/lib/engine/webhooks/list";
import { Endpoints } from "./endpoints";

const TABS = [
  { value: null, label: "All" },
  { value: "pending", label: "Waiting" },
  { value: "failed", label: "Given up" },
  { value: "delivered", label: "Delivered" },
];

function State({ state, lastError, label }: WebhookView): ReactNode {
  if (state !== "delivered" && label === null) return <Badge tone="bad">No endpoint</Badge>;
  if (state === "pending") return lastError ? <Badge tone="warn">Retrying</Badge> : <Badge>Waiting</Badge>;
  return state === "delivered" ? <Badge tone="good">Delivered</Badge> : <Badge tone="bad">Given up</Badge>;
}

function Details({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const canOperate = useCan("operate");
  const query = useApi<WebhookView & { payload: string }>(`/webhooks/${id}`);
  const replay = useAction(() => api.post(`/webhooks/${id}/replay`), { done: "Queued to be sent again." });
  return (
    <Dialog wide title={query.data?.type ?? "Webhook"} onClose={onClose}>
      <Loaded query={query}>
        {(webhook) => (
          <>
            <Facts
              facts={{
                State: <State {...webhook} />,
                Endpoint: webhook.label ?? "No longer in the settings",
                "webhook-id": <code>{webhook.id}</code>,
                Message: webhook.type.startsWith("message.") ? (
                  <Link className="link" href={`/messages/${webhook.subjectId}`}>
                    Open its timeline
                  </Link>
                ) : null,
                Attempts: webhook.attemptCount,
                "Last answer": webhook.lastError ?? webhook.lastStatus,
                "Next attempt": webhook.nextAttemptAt && <Ago time={webhook.nextAttemptAt} />,
              }}
            />
            <Raw>{webhook.payload}</Raw>
            {canOperate && webhook.host && (
              <Button className="justify-self-end" busy={replay.isPending} onClick={() => replay.mutate()}>
                Send again
              </Button>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

export function WebhooksPage(): ReactNode {
  const [state, setState] = useQueryState("state");
  const [shown, setShown] = useState<string>();
  const list = useList<WebhookView>("/webhooks", { state });
  const columns: Column<WebhookView>[] = [
    {
      header: "Type",
      cell: ({ id, type }) => (
        <button type="button" className="link font-mono text-xs max-sm:min-h-11" onClick={() => setShown(id)}>
          {type}
        </button>
      ),
    },
    { header: "State", cell: (webhook) => <State {...webhook} /> },
    { header: "Endpoint", from: "lg", cell: ({ label }) => label ?? <span className="text-muted">Removed</span> },
    {
      header: "Last answer",
      from: "md",
      cell: ({ lastError, lastStatus }) => (
        <span className="wrap-anywhere line-clamp-1 max-w-xs text-muted">{lastError ?? lastStatus}</span>
      ),
    },
    { header: "Attempts", kind: "number", from: "sm", cell: ({ attemptCount }) => attemptCount },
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
      <Tabs label="State" tabs={TABS} value={state} onChange={setState} />
      <Card flush>
        <ListTable label="Webhooks" list={list} columns={columns} empty={<Empty title="No webhooks here" />} />
      </Card>
      {shown && <Details id={shown} onClose={() => setShown(undefined)} />}
    </Page>
  );
}
