"use client";

import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Input, Select } from "@/components/ui/field";
import type { RuleView } from "@/lib/operations/alerts/silence";

export type NamedRule = Pick<RuleView, "rule" | "title">;

const LENGTHS = { "30m": "30 minutes", "2h": "2 hours", "8h": "8 hours", "1d": "1 day", "7d": "7 days" };

export function SilenceDialog({ rule, title, onClose }: NamedRule & { onClose(): void }): ReactNode {
  const silence = useAction((fields: Record<string, string>) => api.post(`/alerts/rules/${rule}/silence`, fields), {
    done: "Silenced.",
    onDone: onClose,
    inline: true,
  });
  return (
    <FormDialog
      title={`Silence “${title}”`}
      description="Its alerts still show here. One that is still firing when the silence ends is sent then."
      submit="Silence"
      action={silence}
      onSubmit={(fields) => silence.mutate(fields)}
      onClose={onClose}
    >
      <Field label="For">
        <Select name="for" defaultValue="2h">
          {Object.entries(LENGTHS).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </Select>
      </Field>
      <Field label="Note" hint="Optional. It goes into the audit log.">
        <Input name="note" maxLength={2000} />
      </Field>
    </FormDialog>
  );
}
