"use client";

import { useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { BulkActionView } from "@/lib/operations/review/bulk";
import { api } from "../data/api";
import { useAction, useApi } from "../data/hooks";
import { Loaded } from "../data/loaded";
import { formatCount, plural } from "../format";
import { useCan } from "../shell/viewer";
import { Button } from "../ui/button";
import { Dialog, FormDialog } from "../ui/dialog";
import { type Choices, submitLabel, VERBS, type Verb, VerbFields } from "./verbs";

export type BulkFilter = Record<string, string | string[]>;

const SKIPS: Record<string, string> = {
  duplicate_risk: "could deliver a second copy",
  suppressed: "to a suppressed address",
  expired: "expired",
  superseded: "that a newer message has replaced",
  wrong_state: "in a state that does not allow it, or changed since the preview",
  content_removed: "whose content retention has removed",
  missing_variable: "whose data lacks a variable of the template",
  invalid_field: "that cannot go that way",
  cancelled: "that it had not reached when it was stopped",
  invalid_template: "whose template does not render",
};

/** The field that would lift each kind of skip. */
const REMEDIES: Record<string, string> = { duplicate_risk: "acceptDuplicateRisk", expired: "expiresAt" };

function Skips({ skippedBy }: Pick<BulkActionView, "skippedBy">): ReactNode {
  return Object.entries(skippedBy).map(([code, count]) => (
    <p key={code} className="text-muted">
      Skips {formatCount(count)} {code === "duplicate_risk" && "that "}
      {SKIPS[code] ?? `refused as ${code}`}.
    </p>
  ));
}

export function BulkProgress({ bulk }: { bulk: BulkActionView }): ReactNode {
  const { action, state, matched, done, skipped, skippedBy, cancelled } = bulk;
  const canStop = useCan("operate") && state === "running";
  const stop = useAction(() => api.post(`/bulk-actions/${bulk.id}/cancel`), {
    done: "Stopped. What was done stays done.",
  });
  const ended = cancelled ? "Stopped" : "Finished";
  return (
    <div role="status" className="grid gap-2">
      <div className="flex items-center justify-between gap-2">
        <p className="font-medium">
          {state === "done" ? ended : VERBS[action].label}: {formatCount(done)} of {plural(matched, "email")} done.
        </p>
        {canStop && (
          <Button size="small" busy={stop.isPending} onClick={() => stop.mutate()}>
            Stop
          </Button>
        )}
      </div>
      <div className="h-1.5 overflow-hidden rounded-full bg-line">
        <div
          className="h-full bg-accent transition-[width]"
          style={{ width: `${matched === 0 ? 100 : (100 * (done + skipped)) / matched}%` }}
        />
      </div>
      <Skips skippedBy={skippedBy} />
    </div>
  );
}

function Running({ started, onClose }: { started: BulkActionView; onClose(): void }): ReactNode {
  const client = useQueryClient();
  const [finished, setFinished] = useState(false);
  const bulk = useApi<BulkActionView>(`/bulk-actions/${started.id}`, undefined, { every: finished ? false : 500 });
  if (!finished && bulk.data?.state === "done") setFinished(true);
  useEffect(() => {
    if (finished) void client.invalidateQueries();
  }, [finished, client]);
  return (
    <Dialog
      title={VERBS[started.action].label}
      description="This goes on without the page, and after a restart."
      onClose={onClose}
    >
      <Loaded query={{ ...bulk, data: bulk.data ?? started }}>{(progress) => <BulkProgress bulk={progress} />}</Loaded>
      <Button className="justify-self-end" onClick={onClose}>
        Done
      </Button>
    </Dialog>
  );
}

interface BulkDialogProps {
  verb: Verb;
  filter: BulkFilter;
  /** The filter's ids are those of addresses, and not of whole messages. */
  withoutCopies?: true;
  /** The count on the button that led here. If the preview agrees, there is nothing left to ask. */
  confirmed?: number;
  onStarted?(): void;
  onClose(): void;
}

/** Previews an action on everything that matches, starts it on exactly those rows, and follows it. */
export function BulkDialog({ verb, filter, withoutCopies, confirmed, onStarted, onClose }: BulkDialogProps): ReactNode {
  const { label, action, effect, implies } = VERBS[verb];
  const [choices, setChoices] = useState<Choices>({});
  const order = { action, filter, withoutCopies, ...implies, ...choices };
  const start = useAction((previewed: object, key) => api.post<BulkActionView>("/bulk-actions", previewed, key), {
    inline: true,
    onDone: onStarted,
  });
  // Each later preview stays within the first, so that ticking a consent cannot bring in rows that came meanwhile.
  const first = useRef<string>(undefined);
  const preview = useQuery({
    queryKey: ["/bulk-actions", "preview", order],
    queryFn: async () => {
      const counted = await api.post<BulkActionView>("/bulk-actions", {
        ...order,
        selection: first.current,
        dryRun: true,
      });
      first.current ??= counted.selection ?? undefined;
      return counted;
    },
    enabled: !start.isPending && !start.isSuccess,
    staleTime: "static",
    gcTime: 0,
  });
  const begin = (note?: string): void => start.mutate({ ...order, selection: preview.data?.selection, note });
  const agreed =
    start.isIdle &&
    Object.keys(choices).length === 0 &&
    preview.data?.skipped === 0 &&
    preview.data.matched === confirmed;
  useEffect(() => {
    if (agreed) begin();
  });
  if (start.data) return <Running started={start.data} onClose={onClose} />;

  const count = preview.data ? preview.data.matched - preview.data.skipped : 0;
  const verbLabel = VERBS[action].label;
  return (
    <FormDialog
      title={label}
      description={effect}
      submit={preview.data ? submitLabel(verb, plural(count, "email")) : verbLabel}
      variant={verb === "suppress" ? "danger" : "primary"}
      disabled={count === 0}
      action={start}
      onClose={onClose}
      onSubmit={({ note }) => begin(note || undefined)}
    >
      <div role="status" className="grid gap-0.5 rounded-md bg-sunken p-3">
        <Loaded query={preview}>
          {({ matched, skipped, skippedBy }) => (
            <>
              <p className="font-medium">
                {plural(matched, "email matches", "emails match")}.{skipped === 0 && " None is skipped."}
              </p>
              <Skips skippedBy={skippedBy} />
            </>
          )}
        </Loaded>
      </div>
      <VerbFields
        verb={verb}
        choices={choices}
        onChange={setChoices}
        needs={Object.keys(preview.data?.skippedBy ?? {}).flatMap((code) => REMEDIES[code] ?? [])}
      />
    </FormDialog>
  );
}
