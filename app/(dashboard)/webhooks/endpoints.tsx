"use client";

import { Webhook } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useAction, useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { formatCount, plural } from "@/components/format";
import { useCan } from "@/components/shell/viewer";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/dialog";
import { Menu } from "@/components/ui/menu";
import { Notice } from "@/components/ui/notice";
import { Card, Empty } from "@/components/ui/page";
import { type Column, Table } from "@/components/ui/table";
import { Moment } from "@/components/ui/time";
import type { Backlog, EndpointView, Endpoints as Listed } from "@/lib/engine/webhooks/endpoints";
import { Move } from "./move";

const sizeOf = ({ pending, failed }: Backlog): string => plural(pending + failed, "webhook");

function Drop({ backlog, onClose }: { backlog: Backlog; onClose(): void }): ReactNode {
  const drop = useAction(() => api.post<{ dropped: number }>(`/webhooks/endpoints/${backlog.id}/drop`), {
    done: ({ dropped }) => `Dropped ${plural(dropped, "webhook")}.`,
    onDone: onClose,
    inline: true,
  });
  return (
    <FormDialog
      title={`Drop ${sizeOf(backlog)}?`}
      description="Your app never hears of these changes, or of any that join this backlog meanwhile. This cannot be undone."
      submit="Drop"
      variant="danger"
      action={drop}
      onSubmit={() => drop.mutate()}
      onClose={onClose}
    />
  );
}

function Name({ label, host, app, downSince }: EndpointView): ReactNode {
  return (
    <>
      <span className="wrap-anywhere font-medium">{label}</span>{" "}
      {!label.startsWith(host) && <span className="wrap-anywhere text-muted">{host}</span>}{" "}
      {app && <Badge tone="accent">{app} only</Badge>}
      {downSince && (
        <p className="text-bad text-xs">
          Has taken nothing since <Moment time={downSince} />. One webhook at a time probes it.
        </p>
      )}
    </>
  );
}

function EndpointList({ items, removed }: Listed): ReactNode {
  const canOperate = useCan("operate");
  const [moving, setMoving] = useState<Backlog>();
  const [dropping, setDropping] = useState<Backlog>();
  const replay = useAction((id: string) => api.post<{ replayed: number }>(`/webhooks/endpoints/${id}/replay`), {
    done: ({ replayed }) => `Queued ${plural(replayed, "webhook")}.`,
  });
  const columns: Column<EndpointView>[] = [
    { header: "Endpoint", cell: (endpoint) => <Name {...endpoint} /> },
    { header: "Events", from: "md", cell: ({ events }) => <code>{events.join(", ")}</code> },
    {
      header: "Streams",
      from: "lg",
      cell: ({ streams }) => streams?.join(", ") ?? <span className="text-muted">All</span>,
    },
    { header: "Waiting", kind: "number", cell: ({ pending }) => formatCount(pending) },
    { header: "Given up", kind: "number", from: "sm", cell: ({ failed }) => formatCount(failed) },
    {
      header: "Actions",
      kind: "actions",
      cell: (endpoint) =>
        canOperate &&
        endpoint.pending + endpoint.failed > 0 && (
          <Menu
            label={`Actions for ${endpoint.label}`}
            items={[
              { label: "Send these now", onSelect: () => replay.mutate(endpoint.id) },
              { label: "Drop these", onSelect: () => setDropping(endpoint) },
            ]}
          />
        ),
    },
  ];
  return (
    <>
      {removed.map((backlog) => (
        <Notice key={backlog.id} tone="warn">
          <div className="flex flex-wrap items-center gap-2">
            <p className="mr-auto self-start">
              An endpoint left the settings, or changed its URL, with {sizeOf(backlog)} still to send.
            </p>
            {canOperate && items.length > 0 && (
              <Button size="small" className="text-ink" onClick={() => setMoving(backlog)}>
                Move…
              </Button>
            )}
            {canOperate && (
              <Button size="small" className="text-ink" onClick={() => setDropping(backlog)}>
                Drop…
              </Button>
            )}
          </div>
        </Notice>
      ))}
      {items.flatMap(({ label, warnings }) =>
        warnings.map((warning) => (
          <Notice key={label + warning} tone="warn">
            In the settings of {label}, {warning}
          </Notice>
        )),
      )}
      <Card flush title="Endpoints">
        {items.length > 0 ? (
          <Table label="Endpoints" rows={items} rowId={({ id }) => id} columns={columns} />
        ) : (
          <Empty icon={Webhook} title="No endpoints">
            Add one under <code>webhooks</code> in sendledger.yaml, and your app hears when an address is verified or a
            message fails.
          </Empty>
        )}
      </Card>
      {moving && <Move backlog={moving} endpoints={items} onClose={() => setMoving(undefined)} />}
      {dropping && <Drop backlog={dropping} onClose={() => setDropping(undefined)} />}
    </>
  );
}

export function Endpoints(): ReactNode {
  return <Loaded query={useApi<Listed>("/webhooks/endpoints")}>{(listed) => <EndpointList {...listed} />}</Loaded>;
}
