"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useRef, useState } from "react";
import { type ApiError, api, request, withParams } from "@/components/data/api";
import { useAction, useApi } from "@/components/data/hooks";
import { useInstallation } from "@/components/shell/installation";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Input, Select } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import type { Page } from "@/lib/ledger/page";
import type { BulkLiftView } from "@/lib/operations/suppressions/bulk-lift";
import type { ImportResult } from "@/lib/operations/suppressions/import";
import type { ImportRecord } from "@/lib/operations/suppressions/imports";
import { reasonOptions, StreamOptions } from "./entry-dialogs";
import { entries, ImportPreview } from "./import-preview";
import { ImportProgress } from "./imports";

interface Choices {
  provider?: string;
  reason?: string;
  stream?: string;
  addressColumn?: string;
  reasonColumn?: string;
}

function upload(file: File | undefined, { provider, ...choices }: Choices, dryRun: boolean, signal: AbortSignal) {
  const path = provider
    ? withParams(`/providers/${provider}/suppressions/import`, { dryRun })
    : withParams("/suppressions/import", { ...choices, dryRun, name: file?.name });
  return request<ImportResult>("POST", path, provider ? undefined : file, undefined, signal);
}

const listImports = async (): Promise<ImportRecord[]> =>
  (await api.get<Page<ImportRecord>>("/suppression-imports")).items;

/** One import, which can be watched and called off. Its record is the first with its name that was not there before. */
function useImport(name: string | undefined, run: (signal: AbortSignal) => Promise<ImportResult>, onClose: () => void) {
  const started = useRef<{ earlier: string[]; stop: AbortController }>(undefined);
  const ours = (records: ImportRecord[] = []): ImportRecord | undefined =>
    records.findLast((record) => record.name === name && started.current?.earlier.includes(record.id) === false);
  const commit = useAction(
    async () => {
      const stop = new AbortController();
      started.current = { earlier: (await listImports()).map(({ id }) => id), stop };
      return run(stop.signal);
    },
    { inline: true, done: ({ added }) => `Added ${entries(added)}. The Imports tab can undo it.`, onDone: onClose },
  );
  const cancel = useAction(
    async () => {
      started.current?.stop.abort();
      const record = ours(await listImports());
      return record && api.post<BulkLiftView>(`/suppression-imports/${record.id}/undo`, { retry: true });
    },
    {
      inline: true,
      done: (undone) =>
        undone?.complaintsKept
          ? "Cancelled. The complaints that it had added stay until an admin undoes it."
          : "Cancelled. Nothing of it stays.",
      onDone: onClose,
    },
  );
  const watched = useApi<Page<ImportRecord>>("/suppression-imports", undefined, {
    every: 400,
    enabled: commit.isPending,
  });
  return { commit, cancel, record: ours(watched.data?.items) };
}

/** Previews after every change, so that what is imported is what was shown. */
export function ImportSuppressions({ onClose }: { onClose(): void }): ReactNode {
  const { providers } = useInstallation();
  const [picked, setPicked] = useState<{ file?: File; turn: number }>({ turn: 0 });
  const [choices, setChoices] = useState<Choices>({});
  const [columns, setColumns] = useState<string[]>([]);
  const { file } = picked;
  const { provider } = choices;
  const preview = useQuery<ImportResult, ApiError>({
    queryKey: ["import-preview", picked.turn, choices],
    queryFn: ({ signal }) => upload(file, choices, true, signal),
    enabled: Boolean(provider || file),
    // Reading a large file takes a while, so nothing but a change reads it again.
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
  const known = preview.data?.availableColumns.map(String) ?? preview.error?.candidates;
  if (known && known.length > columns.length) setColumns(known);
  const { commit, cancel, record } = useImport(
    provider || file?.name,
    (signal) => upload(file, choices, false, signal),
    onClose,
  );

  const control = (name: keyof Choices, shown: string | number | null = "") => ({
    value: choices[name] ?? String(shown ?? ""),
    onChange: ({ target }: { target: HTMLSelectElement }) => setChoices({ ...choices, [name]: target.value }),
  });
  const pick = (next: File | undefined): void => {
    setPicked({ file: next, turn: picked.turn + 1 });
    setChoices({ ...choices, addressColumn: undefined, reasonColumn: undefined });
    setColumns([]);
  };
  const columnOptions = columns.map((name) => (
    <option key={name} value={name}>
      {/^\d+$/.test(name) ? `Column ${name}` : name}
    </option>
  ));
  const isRunning = commit.isPending || cancel.isPending;
  const { added = 0, causesAdded = 0 } = preview.data ?? {};
  return (
    <FormDialog
      wide
      title="Import suppressions"
      description="A provider's export, a spreadsheet saved as CSV, or a plain list of addresses. It can be undone."
      submit={added > 0 ? `Import ${entries(added)}` : "Import"}
      disabled={added + causesAdded === 0}
      action={{ isPending: isRunning, error: cancel.isIdle ? commit.error : cancel.error }}
      onSubmit={() => commit.mutate()}
      onClose={() => (isRunning ? cancel.mutate() : onClose())}
    >
      <fieldset disabled={isRunning} className="grid min-w-0 gap-3 sm:grid-cols-2">
        <Field label="Read from">
          <Select {...control("provider")}>
            <option value="">A file</option>
            {providers.map((name) => (
              <option key={name} value={name}>
                The list at {name}
              </option>
            ))}
          </Select>
        </Field>
        <div hidden={Boolean(provider)} className="contents [&[hidden]]:hidden">
          <Field label="File">
            <Input
              type="file"
              className="pl-0! file:mr-3 file:h-full file:bg-sunken file:px-3 file:font-medium"
              onChange={({ target }) => pick(target.files?.[0])}
            />
          </Field>
          {columns.length > 1 && (
            <>
              <Field label="Column with the address">
                <Select {...control("addressColumn", preview.data?.columns.address)}>
                  <option value="">{preview.error ? "Choose one" : "Find it"}</option>
                  {columnOptions}
                </Select>
              </Field>
              <Field label="Column with the reason">
                <Select {...control("reasonColumn", preview.data?.columns.reason)}>
                  <option value="">Find it, if there is one</option>
                  <option value="0">None</option>
                  {columnOptions}
                </Select>
              </Field>
            </>
          )}
          <Field label="Reason for rows that give none">
            <Select {...control("reason", "manual")}>{reasonOptions}</Select>
          </Field>
          <Field label="Stream for rows that give none">
            <Select {...control("stream")}>
              <StreamOptions />
            </Select>
          </Field>
        </div>
      </fieldset>
      {preview.isFetching && <Notice>Reading the list…</Notice>}
      {preview.error && <Notice tone="bad">{preview.error.message.replace(" as addressColumn", " above")}</Notice>}
      {isRunning ? <ImportProgress record={record} /> : preview.data && <ImportPreview result={preview.data} />}
    </FormDialog>
  );
}
