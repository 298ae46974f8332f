"use client";

import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { Notice } from "./notice";

function labelOf(form: HTMLFormElement | null | undefined, name: string): string | undefined {
  const control = form?.querySelector<HTMLInputElement>(`[name="${CSS.escape(name)}"]`);
  const label = control?.closest("fieldset")?.querySelector("legend") ?? control?.labels?.[0];
  return label?.textContent ?? undefined;
}

const inWords = (name: string): string =>
  name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/^./, (letter) => letter.toUpperCase());

/** A refusal inside a form. The API begins it with a field's name, and the reader knows only the field's label. */
export function FormError({ error: { message, field } }: { error: Error & { field?: string } }): ReactNode {
  const place = useRef<HTMLDivElement>(null);
  const [label, setLabel] = useState<string>();
  const name = field?.split(".").findLast((part) => !/^\d+$/.test(part)) ?? "";
  useLayoutEffect(() => setLabel(labelOf(place.current?.closest("form"), name)), [name]);
  const opensWithField = field !== undefined && message.startsWith(`${field} `);
  return (
    <div ref={place}>
      <Notice tone="bad">
        {opensWithField ? `“${label ?? inWords(name)}”${message.slice(field.length)}` : message}
      </Notice>
    </div>
  );
}
