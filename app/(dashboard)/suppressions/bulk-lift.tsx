"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction, useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { formatCount, plural } from "@/components/format";
import { NoteField } from "@/components/note-field";
import { useCan } from "@/components/shell/viewer";
import { FormDialog } from "@/components/ui/dialog";
import { Checkbox } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import type { BulkLiftView } from "@/lib/operations/suppressions/bulk-lift";
import type { BulkLiftProgress } from "@/lib/operations/suppressions/bulk-lift-progress";
import { ReasonCounts } from "./reason-counts";

const FOLLOW_MS = 1000;

interface BulkLiftProps {
  title: string;
  description: string;
  /** A bulk lift's route, or an undo's. */
  path: string;
  filter?: object;
  onStarted(id: string | null): void;
  onClose(): void;
}

function tellOutcome({ lifted, keptForOtherCauses, changed }: BulkLiftView): string {
  return [
    `Lifted ${plural(lifted, "suppression")}.`,
    keptForOtherCauses > 0 && `${formatCount(keptForOtherCauses)} lost a cause and still stand.`,
    changed > 0 && `${formatCount(changed)} had changed since the preview, and were left.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function OptOutsKept({ complaintsKept, unsubscribesKept }: BulkLiftView): ReactNode {
  const isAdmin = useCan("admin");
  const kept = [
    complaintsKept > 0 && plural(complaintsKept, "complaint"),
    unsubscribesKept > 0 && plural(unsubscribesKept, "unsubscribe"),
  ].filter(Boolean);
  if (kept.length === 0) return null;
  return (
    <Notice tone="warn">
      {kept.join(" and ")} will stay, since those people said no themselves.
      {(isAdmin || unsubscribesKept > 0) && " To lift these, filter by that reason or tick them."}
      {!isAdmin && complaintsKept > 0 && " Only an admin can lift a complaint."}
    </Notice>
  );
}

export function BulkLift({ title, description, path, filter, onStarted, onClose }: BulkLiftProps): ReactNode {
  const preview = useQuery({
    queryKey: [path, filter],
    queryFn: () => api.post<BulkLiftView>(path, { filter, dryRun: true }),
    // The button lifts what was shown, so the count must not change under the reader.
    staleTime: "static",
    gcTime: 0,
  });
  const { lifted = 0, keptForOtherCauses = 0, blockedMessages = 0, selection } = preview.data ?? {};
  const lift = useAction(
    ({ retry, note }: Record<string, string>, key) =>
      api.post<BulkLiftView>(path, { filter, selection, retry: retry === "on", note }, key),
    {
      inline: true,
      done: tellOutcome,
      onDone: ({ id }) => {
        onStarted(id);
        onClose();
      },
    },
  );
  return (
    <FormDialog
      title={title}
      description={description}
      submit={lifted > 0 ? `Lift ${plural(lifted, "suppression")}` : "Lift"}
      disabled={lifted + keptForOtherCauses === 0}
      action={lift}
      onSubmit={(fields) => lift.mutate(fields)}
      onClose={onClose}
    >
      <Loaded query={preview}>
        {(found) => (
          <>
            {lifted + keptForOtherCauses + found.complaintsKept + found.unsubscribesKept === 0 && (
              <Notice>Nothing of this stands.</Notice>
            )}
            {lifted + keptForOtherCauses > 0 && (
              <section aria-label="Causes to lift" className="grid gap-1.5">
                <h3 className="font-medium">Causes to lift</h3>
                <ReasonCounts counts={found.byReason} />
              </section>
            )}
            {keptForOtherCauses > 0 && (
              <Notice>
                {plural(keptForOtherCauses, "address has", "addresses have")} another cause too, and will stay
                suppressed for that.
              </Notice>
            )}
            <OptOutsKept {...found} />
            <Checkbox name="retry" defaultChecked={blockedMessages > 0}>
              {blockedMessages > 0
                ? `Retry the ${plural(blockedMessages, "message")} that they blocked`
                : "Retry what they block meanwhile: nothing so far"}
              <span className="block text-muted text-xs">
                Mail that another entry blocks, or that has expired, is skipped.
              </span>
            </Checkbox>
          </>
        )}
      </Loaded>
      <NoteField hint="Optional, for the audit log." />
    </FormDialog>
  );
}

export function BulkLiftStatus({ id, onDismiss }: { id: string; onDismiss(): void }): ReactNode {
  const { data } = useApi<BulkLiftProgress>(`/bulk-lifts/${id}`, undefined, { every: FOLLOW_MS });
  if (!data) return null;
  const { waiting, done, skipped } = data.retries;
  const isDone = data.state === "done" && waiting === 0;
  const atProviders =
    data.liftedAtProviders > 0
      ? `, and ${formatCount(data.liftedAtProviders)} at the providers${isDone ? "" : " so far"}`
      : "";
  const sentences = [
    `Lifted ${plural(data.lifted, "suppression")} here${atProviders}.`,
    data.keptByProviders > 0 && `A provider keeps ${formatCount(data.keptByProviders)}; the Lifted tab says why.`,
    data.bulkActionIds.length > 0 &&
      `Retried ${plural(done, "message")}${skipped > 0 ? ` and skipped ${formatCount(skipped)}` : ""}.`,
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
