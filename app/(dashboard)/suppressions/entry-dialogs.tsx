"use client";

import type { ReactNode } from "react";
import { toast } from "sonner";
import { Causes } from "@/components/causes";
import { api, withParams } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { NoteField } from "@/components/note-field";
import { useInstallation } from "@/components/shell/installation";
import { FormDialog } from "@/components/ui/dialog";
import { Checkbox, Field, Input, Select, Textarea } from "@/components/ui/field";
import type { SuppressionView } from "@/lib/ledger/suppressions/suppression-view";
import { within } from "@/lib/policy/apps";
import { REASONS } from "./words";

export const reasonOptions = Object.entries(REASONS).map(([reason, { label }]) => (
  <option key={reason} value={reason}>
    {label}
  </option>
));

/** An entry covers one app's stream, so each app offers its own. */
export function StreamOptions(): ReactNode {
  const apps = Object.entries(useInstallation().appStreams);
  return (
    <>
      <option value="">{apps.length > 1 ? "Every stream of every app" : "Every stream"}</option>
      {apps.flatMap(([app, streams]) =>
        streams.map((stream) => (
          <option key={within(app, stream)} value={within(app, stream)}>
            {apps.length > 1 ? `${app}/${stream}` : stream}
          </option>
        )),
      )}
    </>
  );
}

export function AddSuppression({ onClose }: { onClose(): void }): ReactNode {
  const add = useAction(
    ({ stream, note, ...fields }: Record<string, string>) =>
      api.post<SuppressionView>("/suppressions", { ...fields, stream: stream || null, note: note || undefined }),
    {
      inline: true,
      done: ({ addressMasked }) => `${addressMasked} is suppressed.`,
      onDone: onClose,
    },
  );
  return (
    <FormDialog
      title="Suppress an address"
      description="Mail to it is stored as undeliverable and never sent."
      submit="Suppress"
      action={add}
      onSubmit={(fields) => add.mutate(fields)}
      onClose={onClose}
    >
      <Field label="Address">
        <Input name="address" inputMode="email" autoComplete="off" required />
      </Field>
      <div className="grid gap-3 sm:grid-cols-[2fr_3fr]">
        <Field label="Reason">
          <Select name="reason">{reasonOptions}</Select>
        </Field>
        <Field label="Stream">
          <Select name="stream">
            <StreamOptions />
          </Select>
        </Field>
      </div>
      <Field label="Note" hint="Optional. It is shown as the cause, with addresses and links hidden.">
        <Textarea name="note" maxLength={2000} />
      </Field>
    </FormDialog>
  );
}

export function LiftSuppression({ entry, onClose }: { entry: SuppressionView; onClose(): void }): ReactNode {
  const lift = useAction(
    async ({ note, retry }: Record<string, string>) => {
      await api.delete(
        withParams(`/suppressions/${entry.id}`, { note, retry: retry === "on", version: entry.version }),
      );
      return api.get<SuppressionView>(`/suppressions/${entry.id}`);
    },
    {
      inline: true,
      onDone: ({ providerLifts, liftingAtProviders }) => {
        const kept = providerLifts.find(({ lifted }) => !lifted);
        if (liftingAtProviders)
          toast.warning("Lifted here. The providers are still being asked.", { description: kept?.why });
        else if (kept) toast.warning(`Lifted here, but ${kept.provider} still lists it.`, { description: kept.why });
        else toast.success("Lifted.");
        onClose();
      },
    },
  );
  const risk =
    entry.reason === "complaint"
      ? "This person reported our mail as spam. Lift it only if they have asked for mail again. "
      : "";
  return (
    <FormDialog
      title={`Lift the suppression of ${entry.addressMasked}?`}
      description={`${risk}All of its causes are lifted, here and at each provider.`}
      submit="Lift"
      action={lift}
      onSubmit={(fields) => lift.mutate(fields)}
      onClose={onClose}
    >
      <Causes causes={entry.causes} />
      <Checkbox name="retry">Retry the mail that it blocked</Checkbox>
      <NoteField hint="Optional, for the audit log." maxLength={500} />
    </FormDialog>
  );
}
