"use client";

import type { ReactNode } from "react";
import { EntryForm, EntryHeading } from "@/components/ui/entry-form";
import { Field, Input } from "@/components/ui/field";

/** With a `name` it is for that user; without, for the first admin. */
export function SetupForm({
  token,
  name,
  passwords,
}: {
  token: string;
  name: string | undefined;
  passwords: boolean;
}): ReactNode {
  return (
    <>
      {name ? (
        <EntryHeading title="Choose a password">You will sign in as {name}.</EntryHeading>
      ) : (
        <EntryHeading title="Create the first admin">You can add the rest of your team afterwards.</EntryHeading>
      )}
      <EntryForm route="/api/auth/setup" next="/" submit={name ? "Save and sign in" : "Create admin"}>
        <input type="hidden" name="token" value={token} />
        {!name && (
          <>
            <Field label="Name" hint="Shown beside what you do in the audit log.">
              <Input name="name" autoComplete="name" maxLength={80} required />
            </Field>
            <Field label="Email">
              <Input name="email" type="email" autoComplete="username" required />
            </Field>
          </>
        )}
        {passwords && (
          <Field label="Password" hint="8 characters or more.">
            <Input name="password" type="password" autoComplete="new-password" minLength={8} maxLength={128} required />
          </Field>
        )}
      </EntryForm>
    </>
  );
}
