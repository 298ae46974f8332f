"use client";

import { type ReactNode, useState } from "react";
import { api, request } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Select } from "@/components/ui/field";
import type { Inbox } from "@/lib/trials/sandbox-inbox";

const ORDINARY = { name: "someone", description: "Accepted and delivered." };

function send(kind: string | undefined, name: string): Promise<unknown> {
  // A fresh tag each time, so that one trial's suppression or cap does not colour the next.
  const tag = Date.now().toString(36);
  const to = `${name}+${tag}@example.com`;
  if (kind === "verification") return api.post("/verifications", { accountId: `test-${tag}`, email: to });
  const message = {
    stream: "shipment",
    to,
    subject: "A test from Sendledger",
    text: "This message was sent from the sandbox page.",
  };
  return request("POST", "/messages", message, { "idempotency-key": `test-${tag}` });
}

export function SendTest({ scenarios, onClose }: { scenarios: Inbox["scenarios"]; onClose(): void }): ReactNode {
  const choices = [ORDINARY, ...scenarios];
  const [name, setName] = useState(ORDINARY.name);
  const submit = useAction((kind: string | undefined) => send(kind, name), {
    done: "Queued. Follow it under Messages.",
    onDone: onClose,
    inline: true,
  });
  return (
    <FormDialog
      title="Send a test"
      description="The address picks how the sandbox behaves, here and through the API."
      submit="Send"
      action={submit}
      onClose={onClose}
      onSubmit={({ kind }) => submit.mutate(kind)}
    >
      <Field label="Mail">
        <Select name="kind">
          <option value="verification">A sign-up's verification</option>
          <option value="notice">A notice</option>
        </Select>
      </Field>
      <Field label="To" hint={choices.find((choice) => choice.name === name)?.description}>
        <Select value={name} onChange={({ target }) => setName(target.value)}>
          {choices.map((choice) => (
            <option key={choice.name} value={choice.name}>
              {choice.name}@example.com
            </option>
          ))}
        </Select>
      </Field>
    </FormDialog>
  );
}
