"use client";

import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useAppFilter } from "@/components/app-filter";
import { api, withParams } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { useInstallation } from "@/components/shell/installation";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Input, Select } from "@/components/ui/field";
import type { MessageView } from "@/lib/ledger/messages/views";
import { DEFAULT_APP } from "@/lib/policy/apps";

export function SendTest({ content, onClose }: { content: object; onClose(): void }): ReactNode {
  const { appStreams, providers, sandboxes } = useInstallation();
  const { app } = useAppFilter();
  const streams = appStreams[app ?? DEFAULT_APP] ?? [];
  const router = useRouter();
  const send = useAction(
    (fields: Record<string, string>, key) =>
      api.post<MessageView>(withParams("/messages", { app }), { ...content, ...fields }, key),
    {
      inline: true,
      onDone({ id, state }) {
        const action = { label: "Follow it", onClick: () => router.push(`/messages/${id}`) };
        if (state === "undeliverable") toast.error("Not sent: that address is suppressed.", { action });
        else toast.success("The test is queued.", { action });
        onClose();
      },
    },
  );
  const where =
    providers.length === sandboxes.length
      ? "It arrives in the sandbox inbox."
      : "It is real mail, and is kept in the ledger.";
  return (
    <FormDialog
      title="Send a test"
      description={`With this data, locale and time zone. ${where}`}
      submit="Send"
      action={send}
      onClose={onClose}
      onSubmit={(fields) => send.mutate(fields)}
    >
      <Field label="To">
        <Input name="to" type="email" autoComplete="email" required />
      </Field>
      <Field label="Stream" hint="It decides the sender, the provider and the link for unsubscribing.">
        <Select name="stream" defaultValue="shipment">
          {streams.map((stream) => (
            <option key={stream}>{stream}</option>
          ))}
        </Select>
      </Field>
    </FormDialog>
  );
}
