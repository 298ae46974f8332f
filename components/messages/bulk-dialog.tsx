"use client";

import { useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import type { BulkActionView } from "@/lib/operations/review/bulk";
import { api } from "../data/api";
import { useAction, useApi } from "../data/hooks";
import { Loaded } from "../data/loaded";
import { formatCount, plural } from "../format";
import { Button } from "../ui/button";
import { Dialog, FormDialog } from "../ui/dialog";
import { type Choices, VERBS, type Verb, VerbFields } from "./verbs";

export type BulkFilter = Record<string, string | string[]>;

const SKIPS: Record<string, string> = {
  duplicate_risk: "could deliver a second copy",
  suppressed: "to a suppressed address",
  expired: "expired",
  wrong_state: "in a state that does not allow it",
  content_removed: "whose content retention has removed",
  missing_variable: "whose data lacks a variable of the template",
  invalid_template: "whose template does not render",
};

function Skips({ skippedBy }: Pick<BulkActionView, "skippedBy">): ReactNode {
  return Object.entries(skippedBy).map(([code, count]) => (
    <p key={code} className="text-muted">
      Skips {formatCount(count)} {code === "duplicate_risk" && "that "}
      {SKIPS[code] ?? `refused as ${code}`}.
    </p>
  ));
}

export function BulkProgress({ bulk }: { bulk: BulkActionView }): ReactNode {
  const { action, state, matched, done, skipped, skippedBy } = bulk;
  return (
    <div role="status" className="grid gap-2">
      <p className="font-medium">
        {state === "done" ? "Finished" : VERBS[action].label}: {formatCount(done)} of {plural(matched, "message")} done.
      </p>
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
  onStarted?(): void;
  onClose(): void;
}

/** Previews an action on everything that matches, starts it, and follows it. */
export function BulkDialog({ verb, filter, onStarted, onClose }: BulkDialogProps): ReactNode {
  const { label, action, effect } = VERBS[verb];
  const [choices, setChoices] = useState<Choices>({});
  const order = { action, filter, ...choices };
  const start = useAction((note: string | undefined) => api.post<BulkActionView>("/bulk-actions", { ...order, note }), {
    inline: true,
    onDone: onStarted,
  });
  const preview = useQuery({
    queryKey: ["/bulk-actions", "preview", order],
    queryFn: () => api.post<BulkActionView>("/bulk-actions", { ...order, dryRun: true }),
    enabled: !start.isPending && !start.isSuccess,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  if (start.data) return <Running started={start.data} onClose={onClose} />;

  const count = preview.data ? preview.data.matched - preview.data.skipped : 0;
  const verbLabel = VERBS[action].label;
  return (
    <FormDialog
      title={label}
      description={effect}
      submit={preview.data ? `${verbLabel} ${plural(count, "message")}` : verbLabel}
      variant={verb === "suppress" ? "danger" : "primary"}
      disabled={count === 0}
      action={start}
      onClose={onClose}
      onSubmit={({ note }) => start.mutate(note || undefined)}
    >
      <div role="status" className="grid gap-0.5 rounded-md bg-sunken p-3">
        <Loaded query={preview}>
          {({ matched, skipped, skippedBy }) => (
            <>
              <p className="font-medium">
                {plural(matched, "message matches", "messages match")}.{skipped === 0 && " None is skipped."}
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
        risky={Boolean(preview.data?.skippedBy.duplicate_risk)}
      />
    </FormDialog>
  );
}
