"use client";

import type { ReactNode } from "react";
import { api } from "../data/api";
import { useAction } from "../data/hooks";
import { FormDialog } from "../ui/dialog";
import { Field, Input } from "../ui/field";

export function PasswordDialog({ onClose }: { onClose(): void }): ReactNode {
  const change = useAction((fields: Record<string, string>) => api.post("/me/password", fields), {
    done: "Your password is changed.",
    onDone: onClose,
    inline: true,
  });
  return (
    <FormDialog
      title="Change your password"
      description="You stay signed in here, and are signed out everywhere else."
      submit="Change password"
      action={change}
      onSubmit={(fields) => change.mutate(fields)}
      onClose={onClose}
    >
      <Field label="Current password">
        <Input name="current" type="password" autoComplete="current-password" required />
      </Field>
      <Field label="New password" hint="8 characters or more.">
        <Input name="next" type="password" autoComplete="new-password" minLength={8} maxLength={128} required />
      </Field>
    </FormDialog>
  );
}
