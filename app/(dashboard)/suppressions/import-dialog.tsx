"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { type ApiError, type Params, request, withParams } from "@/components/data/api";
import { useInstallation } from "@/components/shell/installation";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Input, Select } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import type { ImportResult } from "@/lib/operations/suppressions/import";
import { reasonOptions, StreamOptions } from "./entry-dialogs";
import { entries, ImportPreview } from "./import-preview";
import { ImportProgress } from "./imports";
import { useImport } from "./use-import";
import { REASONS } from "./words";

interface Choices {
  provider?: string;
  reason?: string;
  stream?: string;
  addressColumn?: string;
  reasonColumn?: string;
}

function upload(file: File | undefined, { provider, ...choices }: Choices, how: Params, signal: AbortSignal) {
  const path = provider
    ? withParams(`/providers/${provider}/suppressions/import`, how)
    : withParams("/suppressions/import", { ...choices, ...how, name: file?.name });
  return request<ImportResult>("POST", path, provider ? undefined : file, undefined, signal);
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
    queryFn: ({ signal }) => upload(file, choices, { dryRun: true }, signal),
    enabled: Boolean(provider || file),
    // Reading a large file takes a while, so nothing but a change reads it again.
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
  const known = preview.data?.availableColumns.map(String) ?? preview.error?.candidates;
  if (known && known.length > columns.length) setColumns(known);
  const { commit, cancel, record } = useImport(
    (reference, signal) => upload(file, choices, { reference }, signal),
    onClose,
  );

  const control = (name: keyof Choices, shown: string | number | null = "") => ({
    value: choices[name] ?? String(shown ?? ""),
    onChange: ({ target }: { target: HTMLSelectElement }) => setChoices({ ...choices, [name]: target.value }),
  });
  const pick = (next: File | undefined): void => {
    setPicked({ file: next, turn: picked.turn + 1 });
    setChoices({
      ...choices,
      addressColumn: undefined,
      reasonColumn: undefined,
      reason: file ? undefined : choices.reason,
    });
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
          <Field label="Reason for rows that give no known one">
            <Select {...control("reason")}>
              <option value="">
                {preview.error?.code === "unknown_reasons"
                  ? "Choose one"
                  : `${REASONS.manual.label}, but ask about unknown ones`}
              </option>
              {reasonOptions}
            </Select>
          </Field>
          <Field label="Stream for rows that give none">
            <Select {...control("stream")}>
              <StreamOptions />
            </Select>
          </Field>
        </div>
      </fieldset>
      {preview.isFetching && <Notice>Reading the list…</Notice>}
      {preview.error && (
        <Notice tone="bad">{preview.error.message.replace(/ as (addressColumn|reason)\b/, " above")}</Notice>
      )}
      {isRunning ? (
        <ImportProgress record={record} isStopping={cancel.isPending} />
      ) : (
        preview.data && <ImportPreview result={preview.data} />
      )}
    </FormDialog>
  );
}
