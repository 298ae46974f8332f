"use client";

import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { Button } from "@/components/ui/button";
import { EntryForm, EntryHeading } from "@/components/ui/entry-form";
import { Field, Input } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";

/** The code comes in the URL, where anyone can write one, so only our own words are shown. */
function explainIssuerError(code: string): string {
  if (code === "signup_disabled") return "No user here has that address. Ask an admin to add you.";
  if (code === "account_not_linked")
    return "The sign-on service has not verified your address, or your invitation was revoked. Ask an admin.";
  if (code === "issuer_timeout") return "The single sign-on service did not answer. Try again.";
  return "Single sign-on did not finish. Try again.";
}

interface SignInFormProps {
  next: string;
  /** What to call the OIDC issuer, if there is one. */
  issuer: string | undefined;
  issuerError: string | undefined;
  passwords: boolean;
  awaitsSetup: boolean;
}

export function SignInForm({ next, issuer, issuerError, passwords, awaitsSetup }: SignInFormProps): ReactNode {
  const leave = useAction(() => api.post<{ url: string }>("/api/auth/sign-in/oidc", { next }), {
    onDone: ({ url }) => location.assign(url),
    inline: true,
  });
  if (awaitsSetup) {
    return (
      <EntryHeading title="Create the first admin">
        Nobody can sign in yet. Open the setup link that Sendledger printed when it started, or set
        SENDLEDGER_ADMIN_EMAIL and SENDLEDGER_ADMIN_PASSWORD and start it again.
      </EntryHeading>
    );
  }
  const trouble = leave.error?.message ?? (issuerError && explainIssuerError(issuerError));
  return (
    <>
      <EntryHeading title="Sign in">
        {passwords
          ? "No account, or no password? An admin can send you a setup link."
          : "No account? An admin can add you."}
      </EntryHeading>
      {trouble && <Notice tone="bad">{trouble}</Notice>}
      {issuer && (
        <Button variant={passwords ? "plain" : "primary"} busy={leave.isPending} onClick={() => leave.mutate()}>
          Continue with {issuer}
        </Button>
      )}
      {issuer && passwords && (
        <p className="flex items-center gap-3 text-muted text-xs before:flex-1 before:border-line before:border-t after:flex-1 after:border-line after:border-t">
          or
        </p>
      )}
      {passwords && (
        <EntryForm route="/api/auth/sign-in/email" next={next} submit="Sign in">
          <Field label="Email">
            <Input name="email" type="email" autoComplete="username" required />
          </Field>
          <Field label="Password">
            <Input name="password" type="password" autoComplete="current-password" required />
          </Field>
        </EntryForm>
      )}
      <p className="text-muted text-xs">
        The only admin, and locked out?{" "}
        {passwords ? (
          "On"
        ) : (
          <>
            Turn off <code>oidc.only</code>, then on
          </>
        )}{" "}
        the server run <code className="whitespace-nowrap">sendledger user reset EMAIL</code>, which prints a link to
        set a password.
      </p>
    </>
  );
}
