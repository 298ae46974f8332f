"use client";

import type { ReactNode } from "react";
import type { MessageView } from "@/lib/ledger/views";
import type { BulkInput } from "@/lib/operations/review/bulk";
import { NoteField } from "../note-field";
import { useInstallation } from "../shell/installation";
import { Checkbox, Field, Select } from "../ui/field";

export type Verb = "retry" | "reroute" | "rerender" | "close" | "suppress" | "reopen" | "mark_sent";

export const VERBS: Record<Verb, { label: string; action: BulkInput["action"]; effect: string }> = {
  retry: {
    label: "Retry",
    action: "retry",
    effect: "Sends the same content again, with a new budget, at the provider's pace.",
  },
  reroute: {
    label: "Retry through…",
    action: "retry",
    effect: "Sends the same content through the provider that you choose.",
  },
  rerender: {
    label: "Re-render",
    action: "rerender",
    effect: "Makes the mail again from its stored data, with today's template and sender, and sends that.",
  },
  close: { label: "Close", action: "close", effect: "Nothing more is sent. The record and its key stay." },
  suppress: {
    label: "Suppress",
    action: "suppress",
    effect: "Blocks all mail to the recipient until someone lifts it, and closes the message.",
  },
  reopen: { label: "Reopen", action: "reopen", effect: "Puts what a person closed back in review. Nothing is sent." },
  mark_sent: {
    label: "Mark as sent",
    action: "mark_sent",
    effect: "For mail that you have found in the provider's own log. It counts as accepted, and is not sent again.",
  },
};

export const sends = (verb: Verb): boolean => VERBS[verb].action === "retry" || verb === "rerender";

export const risksDuplicate = ({ state, inDoubt }: MessageView): boolean =>
  inDoubt || state === "accepted" || state === "delivered";

/** Whether to offer a verb. The server has the last word, and says why when it refuses. */
export function appliesTo({ state, reason, template, inDoubt }: MessageView, verb: Verb): boolean {
  if (verb === "suppress") return state !== "undeliverable";
  if (verb === "reopen") return reason === "cancelled" || reason === "dismissed";
  if (verb === "mark_sent") return inDoubt && state !== "closed" && state !== "sending";
  if (verb === "close") return state === "pending_delivery" || state === "unconfirmed" || state === "needs_review";
  if (state === "sending" || state === "closed" || reason === "expired") return false;
  if (verb === "rerender") return template !== null && !inDoubt;
  return verb === "reroute" || state !== "pending_delivery";
}

export function useVerbs(): Verb[] {
  const { providers } = useInstallation();
  return (Object.keys(VERBS) as Verb[]).filter((verb) => verb !== "reroute" || providers.length > 1);
}

export interface Choices {
  provider?: string;
  acceptDuplicateRisk?: boolean;
}

interface VerbFieldsProps {
  verb: Verb;
  choices: Choices;
  onChange(choices: Choices): void;
  /** Asks for consent to a second copy. */
  risky: boolean;
}

export function VerbFields({ verb, choices, onChange, risky }: VerbFieldsProps): ReactNode {
  const { providers } = useInstallation();
  return (
    <>
      {verb === "reroute" && (
        <Field label="Provider">
          <Select
            required
            value={choices.provider ?? ""}
            onChange={({ target }) => onChange({ ...choices, provider: target.value || undefined })}
          >
            <option value="">Choose one</option>
            {providers.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
        </Field>
      )}
      {sends(verb) && (risky || choices.acceptDuplicateRisk) && (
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
