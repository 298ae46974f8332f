"use client";

import { useQueries, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction, useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { formatCount, plural } from "@/components/format";
import { FormDialog } from "@/components/ui/dialog";
import { Checkbox, Field, Textarea } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import type { BulkActionView } from "@/lib/operations/review/bulk";
import type { BulkLiftView } from "@/lib/operations/suppressions/bulk-lift";
import type { BulkLiftProgress } from "@/lib/operations/suppressions/bulk-lift-progress";

const FOLLOW_MS = 1000;

interface BulkLiftProps {
  filter: object;
  onStarted(id: string | null): void;
  onClose(): void;
}

export function BulkLift({ filter, onStarted, onClose }: BulkLiftProps): ReactNode {
  const preview = useQuery({
    queryKey: ["/bulk-lifts", filter],
    queryFn: () => api.post<BulkLiftView>("/bulk-lifts", { filter, dryRun: true }),
    gcTime: 0,
  });
  const lift = useAction(
    ({ retry, note }: Record<string, string>) =>
      api.post<BulkLiftView>("/bulk-lifts", { filter, retry: retry === "on", note }),
    {
      inline: true,
      onDone: ({ id }) => {
        onStarted(id);
        onClose();
      },
    },
  );
  const count = preview.data?.lifted ?? 0;
  return (
    <FormDialog
      title="Lift in bulk"
      description="Each entry is lifted here at once, then at each provider."
      submit={preview.data ? `Lift ${plural(count, "suppression")}` : "Lift"}
      disabled={count === 0}
      action={lift}
      onSubmit={(fields) => lift.mutate(fields)}
      onClose={onClose}
    >
      <Loaded query={preview}>
        {({ complaintsKept, blockedMessages }) => (
          <>
            {complaintsKept > 0 && (
              <Notice tone="warn">
                {plural(complaintsKept, "complaint stays", "complaints stay")}: only an admin can lift those.
              </Notice>
            )}
            <Checkbox name="retry" defaultChecked={blockedMessages > 0} disabled={blockedMessages === 0}>
              Retry the {plural(blockedMessages, "message")} that they blocked
              <span className="block text-muted text-xs">
                Each goes once the providers have let go of its address. Expired ones are skipped.
              </span>
            </Checkbox>
          </>
        )}
      </Loaded>
      <Field label="Note" hint="Optional, for the audit log.">
        <Textarea name="note" maxLength={2000} />
      </Field>
    </FormDialog>
  );
}

export function BulkLiftStatus({ id, onDismiss }: { id: string; onDismiss(): void }): ReactNode {
  const { data } = useApi<BulkLiftProgress>(`/bulk-lifts/${id}`, undefined, { every: FOLLOW_MS });
  const retries = useQueries({
    queries: (data?.bulkActionIds ?? []).map((actionId) => ({
      queryKey: ["/bulk-actions", actionId],
      queryFn: () => api.get<BulkActionView>(`/bulk-actions/${actionId}`),
      refetchInterval: ({ state }: { state: { data?: BulkActionView } }) => state.data?.state !== "done" && FOLLOW_MS,
    })),
  }).map((query) => query.data);
  if (!data) return null;
  const sum = (field: "done" | "skipped"): number =>
    retries.reduce((total, action) => total + (action?.[field] ?? 0), 0);
  const isDone = data.state === "done" && retries.every((action) => action?.state === "done");
  const sentences = [
    `Lifted ${plural(data.lifted, "suppression")} here, and ${formatCount(data.liftedAtProviders)} at the providers${isDone ? "" : " so far"}.`,
    data.keptByProviders > 0 && `A provider keeps ${formatCount(data.keptByProviders)}; the Lifted tab says why.`,
    retries.length > 0 &&
      `Retried ${plural(sum("done"), "message")}${sum("skipped") > 0 ? ` and skipped ${formatCount(sum("skipped"))}` : ""}.`,
  ];
  const dismiss = (
    <button type="button" className="font-medium underline underline-offset-2" onClick={onDismiss}>
      Dismiss
    </button>
  );
  return (
    <Notice tone={!isDone ? "accent" : data.keptByProviders > 0 ? "warn" : "good"} action={dismiss}>
      {sentences.filter(Boolean).join(" ")}
    </Notice>
  );
}
