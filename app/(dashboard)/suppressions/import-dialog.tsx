"use client";

import { type ReactNode, useState } from "react";
import { api, withParams } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { formatCount, plural } from "@/components/format";
import { useInstallation } from "@/components/shell/installation";
import { Badge } from "@/components/ui/badge";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Input, Select } from "@/components/ui/field";
import { Table } from "@/components/ui/table";
import type { ImportResult } from "@/lib/operations/suppressions/import";
import type { SuppressionReason } from "@/lib/policy/vocabulary";
import { reasonOptions } from "./entry-dialogs";
import { REASONS } from "./words";

const entries = (count: number): string => plural(count, "entry", "entries");

function Preview({ added, skipped, addedByReason, problems, problemCount }: ImportResult): ReactNode {
  return (
    <div role="status" className="overflow-hidden rounded-md border">
      <div className="grid gap-2 p-3">
        <p>
          <strong className="font-semibold">{entries(added)}</strong> will be added.{" "}
          {plural(skipped - problemCount, "row is", "rows are")} repeated or already here, and{" "}
          {formatCount(problemCount)} cannot be used.
        </p>
        {added > 0 && (
          <p className="flex flex-wrap gap-1.5">
            {Object.entries(addedByReason).map(([reason, count]) => {
              const { label, tone } = REASONS[reason as SuppressionReason];
              return (
                <Badge key={reason} tone={tone}>
                  {label}: {formatCount(count)}
                </Badge>
              );
            })}
          </p>
        )}
      </div>
      {problems.length > 0 && (
        <div className="border-t *:max-h-56">
          <Table
            label="Rows that cannot be used"
            rows={problems.map((problem, index) => ({ ...problem, id: String(index) }))}
            rowId={({ id }) => id}
            columns={[
              { header: "Line", cell: ({ line }) => <span className="tabular-nums">{line}</span> },
              { header: "Why it is skipped", cell: ({ message }) => message },
            ]}
          />
        </div>
      )}
    </div>
  );
}

/** Always previews first, and again after any change, so that what is imported is what was shown. */
export function ImportSuppressions({ onClose }: { onClose(): void }): ReactNode {
  const { providers } = useInstallation();
  const [provider, setProvider] = useState("");
  const send = (form: FormData, dryRun: boolean): Promise<ImportResult> =>
    provider
      ? api.post(withParams(`/providers/${provider}/suppressions/import`, { dryRun }))
      : api.post(withParams("/suppressions/import", { dryRun, reason: String(form.get("reason")) }), form.get("file"));
  const preview = useAction((form: FormData) => send(form, true), { inline: true });
  const commit = useAction((form: FormData) => send(form, false), {
    inline: true,
    done: ({ added }) => `Added ${entries(added)}.`,
    onDone: onClose,
  });
  const step = preview.data ? commit : preview;
  return (
    <FormDialog
      wide
      title="Import suppressions"
      description="A provider's export, a spreadsheet saved as CSV, or a plain list of addresses. Entries that are already here stay as they are."
      submit={preview.data ? `Import ${entries(preview.data.added)}` : "Preview"}
      disabled={preview.data?.added === 0}
      action={step}
      onSubmit={(_, form) => step.mutate(form)}
      onClose={onClose}
    >
      <fieldset className="grid min-w-0 gap-3 sm:grid-cols-2" onChange={() => preview.reset()}>
        <Field label="Read from">
          <Select value={provider} onChange={(event) => setProvider(event.target.value)}>
            <option value="">A file</option>
            {providers.map((name) => (
              <option key={name} value={name}>
                The list at {name}
              </option>
            ))}
          </Select>
        </Field>
        {!provider && (
          <>
            <Field label="Reason for rows that give none">
              <Select name="reason">{reasonOptions}</Select>
            </Field>
            <div className="sm:col-span-2">
              <Field label="File" hint="CSV, text or JSON, 100 MB at most.">
                <Input
                  name="file"
                  type="file"
                  required
                  className="pl-0! file:mr-3 file:h-full file:bg-sunken file:px-3 file:font-medium"
                />
              </Field>
            </div>
          </>
        )}
      </fieldset>
      {preview.data && <Preview {...preview.data} />}
    </FormDialog>
  );
}
