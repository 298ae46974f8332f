"use client";

import { useRef } from "react";
import { toast } from "sonner";
import { v4 } from "uuid";
import { api } from "@/components/data/api";
import { type Action, useAction, useApi } from "@/components/data/hooks";
import type { Page } from "@/lib/ledger/page";
import type { BulkLiftView } from "@/lib/operations/suppressions/bulk-lift";
import type { ImportResult } from "@/lib/operations/suppressions/import";
import type { ImportRecord } from "@/lib/operations/suppressions/imports";
import { entries } from "./import-preview";

const WATCH_MS = 400;

interface Run {
  reference: string;
  stop: AbortController;
  hasEnded: boolean;
  isCancelled: boolean;
}

interface Import {
  commit: Action<ImportResult, void>;
  cancel: Action<BulkLiftView | undefined, void>;
  record: ImportRecord | undefined;
}

const recordOf = (run: Run | undefined, page: Page<ImportRecord> | undefined): ImportRecord | undefined =>
  page?.items.find(({ reference }) => reference === run?.reference);

/**
 * Waits for the import to have a record, and undoes that. Giving up the request would prove nothing: behind a proxy,
 * the server may never hear of it, and begin after we had looked.
 */
async function callOff(run: Run): Promise<BulkLiftView | undefined> {
  run.isCancelled = true;
  for (;;) {
    const { hasEnded } = run;
    const record = recordOf(run, await api.get<Page<ImportRecord>>("/suppression-imports"));
    if (record) {
      run.stop.abort();
      return api.post<BulkLiftView>(`/suppression-imports/${record.id}/undo`, { retry: true });
    }
    if (hasEnded) return undefined;
    await new Promise((resolve) => setTimeout(resolve, WATCH_MS));
  }
}

/** One import, which can be watched and called off. */
export function useImport(
  send: (reference: string, signal: AbortSignal) => Promise<ImportResult>,
  onClose: () => void,
): Import {
  const started = useRef<Run>(undefined);
  const commit = useAction(
    () => {
      const run = { reference: v4(), stop: new AbortController(), hasEnded: false, isCancelled: false };
      started.current = run;
      return send(run.reference, run.stop.signal).finally(() => {
        run.hasEnded = true;
      });
    },
    {
      inline: true,
      onDone: ({ added }) => {
        if (started.current?.isCancelled) return;
        toast.success(`Added ${entries(added)}. The Imports tab can undo it.`);
        onClose();
      },
    },
  );
  const cancel = useAction(async () => started.current && callOff(started.current), {
    inline: true,
    done: (undone) =>
      undone?.complaintsKept
        ? "Cancelled. The complaints that it had added stay until an admin undoes it."
        : "Cancelled. Nothing of it stays.",
    onDone: onClose,
  });
  const watched = useApi<Page<ImportRecord>>("/suppression-imports", undefined, {
    every: WATCH_MS,
    enabled: commit.isPending,
  });
  return { commit, cancel, record: recordOf(started.current, watched.data) };
}
