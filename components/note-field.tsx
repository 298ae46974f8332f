"use client";

import { type ComponentProps, type ReactNode, useState } from "react";
import { type Hidden, hideInNote } from "@/lib/base/notes";
import { Field, Textarea } from "./ui/field";

const KINDS: Record<Hidden, string> = {
  address: "Addresses are masked.",
  link: "Links that could sign someone in are hidden.",
  secret: "Keys and tokens are hidden.",
};

/** A note, which says before it is saved what will be taken out of it. */
export function NoteField({ hint, ...props }: { hint: string } & ComponentProps<"textarea">): ReactNode {
  const [typed, setTyped] = useState("");
  const { text, hidden } = hideInNote(String(props.value ?? typed));
  const warning = hidden.length > 0 && (
    <span className="wrap-anywhere text-warn">
      {hidden.map((kind) => KINDS[kind]).join(" ")} It will be saved as: “{text}”
    </span>
  );
  return (
    <Field label="Note" hint={warning || hint}>
      <Textarea name="note" rows={2} maxLength={2000} onChange={({ target }) => setTyped(target.value)} {...props} />
    </Field>
  );
}
