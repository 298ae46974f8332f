"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useHasApps } from "@/components/app-filter";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { plural } from "@/components/format";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Select } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import type { Backlog, EndpointView } from "@/lib/engine/webhooks/endpoints";
import type { MoveResult } from "@/lib/engine/webhooks/move";

interface MoveProps {
  backlog: Backlog;
  endpoints: EndpointView[];
  onClose(): void;
}

function Outlook({ moved, left }: MoveResult): ReactNode {
  if (left === 0) return null;
  return (
    <Notice tone="warn">
      {moved === 0
        ? "This endpoint gets none of them: they are of another app, event or stream."
        : `${plural(left, "webhook is", "webhooks are")} of another app, event or stream, and will stay to be moved elsewhere or dropped.`}
    </Notice>
  );
}

export function Move({ backlog, endpoints, onClose }: MoveProps): ReactNode {
  const hasApps = useHasApps();
  const [to, setTo] = useState("");
  const path = `/webhooks/endpoints/${backlog.id}/move`;
  const preview = useQuery({
    queryKey: [path, to],
    queryFn: () => api.post<MoveResult>(path, { to, dryRun: true }),
    enabled: to !== "",
    staleTime: "static",
    gcTime: 0,
  });
  const move = useAction(() => api.post<MoveResult>(path, { to }), {
    done: ({ moved }) => `Moved ${plural(moved, "webhook")}.`,
    onDone: onClose,
    inline: true,
  });
  const moving = preview.data?.moved ?? 0;
  const chosen = endpoints.find(({ id }) => id === to);
  return (
    <FormDialog
      title="Move webhooks to another endpoint"
      description="It takes those of its own app, events and streams. They are sent there now, with their own ids and its secret."
      submit={moving > 0 ? `Move ${plural(moving, "webhook")}` : "Move"}
      disabled={moving === 0}
      action={move}
      onSubmit={() => move.mutate()}
      onClose={onClose}
    >
      <Field label="Endpoint" hint={chosen && `Its events: ${chosen.events.join(", ")}`}>
        <Select value={to} onChange={({ target }) => setTo(target.value)}>
          <option value="">Choose one</option>
          {endpoints.map(({ id, label, app }) => (
            <option key={id} value={id}>
              {hasApps ? `${label} (${app ? `the app ${app}` : "every app"})` : label}
            </option>
          ))}
        </Select>
      </Field>
      {chosen && <Loaded query={preview}>{(result) => <Outlook {...result} />}</Loaded>}
    </FormDialog>
  );
}
