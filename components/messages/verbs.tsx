"use client";

import type { ReactNode } from "react";
import type { BulkInput } from "@/lib/operations/review/bulk";
import { DAY } from "../format";
import { NoteField } from "../note-field";
import { useInstallation } from "../shell/installation";
import { Checkbox, Field, Select } from "../ui/field";

export type Verb =
  "retry" | "send_now" | "reroute" | "move" | "rerender" | "close" | "suppress" | "reopen" | "mark_sent";

export const VERBS: Record<
  Verb,
  { label: string; action: BulkInput["action"]; effect: string; implies?: { sendNow: true } }
> = {
  retry: {
    label: "Retry",
    action: "retry",
    effect: "Sends the same content again, with a new budget, at the provider's pace.",
  },
  send_now: {
    label: "Send before its time",
    action: "retry",
    effect: "Sends it now, although the app scheduled it for later.",
    implies: { sendNow: true },
  },
  reroute: {
    label: "Retry through…",
    action: "retry",
    effect: "Sends the same content through the provider that you choose.",
  },
  move: {
    label: "Retry on another stream…",
    action: "retry",
    effect: "Moves it to the stream that you choose, and sends the same content by that stream's rules.",
  },
  rerender: {
    label: "Re-render",
    action: "rerender",
    effect: "Makes the mail again from its stored data, with today's template and sender, and sends that.",
  },
  close: { label: "Close", action: "close", effect: "Nothing more is sent. The record stays." },
  suppress: {
    label: "Suppress",
    action: "suppress",
    effect: "Blocks all mail to the recipient until someone lifts it, and closes the message.",
  },
  reopen: { label: "Reopen", action: "reopen", effect: "Puts what a person closed back in review. Nothing is sent." },
  mark_sent: {
    label: "Mark as sent",
    action: "mark_sent",
    effect:
      "For mail that you have found in the provider's own log. It counts as accepted, for every address that was in the same mail, and is not sent again.",
  },
};

export const sends = (verb: Verb): boolean => VERBS[verb].action === "retry" || verb === "rerender";

export const submitLabel = (verb: Verb, what: string): string =>
  verb === "mark_sent" ? `Mark ${what} as sent` : `${VERBS[VERBS[verb].action].label} ${what}`;

export function useVerbs(): Verb[] {
  const { providers } = useInstallation();
  return (Object.keys(VERBS) as Verb[]).filter((verb) => verb !== "reroute" || providers.length > 1);
}

export interface Choices {
  provider?: string;
  stream?: string;
  expiresAt?: string;
  acceptDuplicateRisk?: boolean;
}

interface VerbFieldsProps {
  verb: Verb;
  choices: Choices;
  onChange(choices: Choices): void;
  /** The fields that the server says would let it go ahead. */
  needs: readonly string[];
}

export function VerbFields({ verb, choices, onChange, needs }: VerbFieldsProps): ReactNode {
  const { providers, streams } = useInstallation();
  const asks = (field: keyof Choices): boolean => sends(verb) && (needs.includes(field) || field in choices);
  const pick = (field: "provider" | "stream", label: string, options: string[]): ReactNode => (
    <Field label={label}>
      <Select
        required
        value={choices[field] ?? ""}
        onChange={({ target }) => onChange({ ...choices, [field]: target.value || undefined })}
      >
        <option value="">Choose one</option>
        {options.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </Select>
    </Field>
  );
  return (
    <>
      {(verb === "reroute" || asks("provider")) && pick("provider", "Provider", providers)}
      {(verb === "move" || asks("stream")) &&
        pick(
          "stream",
          "Stream",
          streams.filter((name) => name !== "verification"),
        )}
      {asks("expiresAt") && (
        <Checkbox
          checked={choices.expiresAt !== undefined}
          onChange={({ target }) =>
            onChange({ ...choices, expiresAt: target.checked ? new Date(Date.now() + DAY).toISOString() : undefined })
          }
        >
          Give expired notices another 24 hours
        </Checkbox>
      )}
      {asks("acceptDuplicateRisk") && (
        <Checkbox
          checked={choices.acceptDuplicateRisk ?? false}
          onChange={({ target }) => onChange({ ...choices, acceptDuplicateRisk: target.checked })}
        >
          Send even where the recipient may get a second copy
        </Checkbox>
      )}
      <NoteField hint="Optional. It is kept in the audit log and on the timeline." />
    </>
  );
}
