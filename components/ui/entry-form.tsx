"use client";

import { type ReactNode, useEffect, useState } from "react";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { Button } from "./button";
import { FormError } from "./form-error";

export function EntryHeading({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="grid gap-1">
      <h1 className="font-semibold text-lg tracking-tight">{title}</h1>
      <p className="wrap-anywhere text-muted">{children}</p>
    </div>
  );
}

interface EntryFormProps {
  /** The route that takes the form's fields and starts a session. */
  route: string;
  next: string;
  submit: string;
  children: ReactNode;
}

export function EntryForm({ route, next, submit, children }: EntryFormProps): ReactNode {
  const enter = useAction((form: FormData) => api.post(route, Object.fromEntries(form)), {
    inline: true,
    onDone: () => location.assign(next),
  });
  // Until React is listening, the browser would submit the form itself and lose what was typed.
  const [listening, setListening] = useState(false);
  useEffect(() => setListening(true), []);
  return (
    <form
      method="post"
      className="grid grid-cols-1 gap-4"
      onSubmit={(event) => {
        event.preventDefault();
        enter.mutate(new FormData(event.currentTarget));
      }}
    >
      {children}
      {enter.error && <FormError error={enter.error} />}
      <Button type="submit" variant="primary" disabled={!listening} busy={enter.isPending || enter.isSuccess}>
        {submit}
      </Button>
    </form>
  );
}
