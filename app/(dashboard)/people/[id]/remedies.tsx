"use client";

import { type ReactNode, useState } from "react";
import { api } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { risksDuplicate } from "@/components/messages/verbs";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Textarea } from "@/components/ui/field";
import { awaitsRetry, type Remedy, type Situation } from "./situation";

interface Offer {
  label: string;
  done: string;
  run(): Promise<unknown>;
}

function offersFor({ message, verification, blocking }: Situation): Record<Remedy, Offer> {
  const retry = (acceptDuplicateRisk: boolean): Promise<unknown> =>
    api.post(`/messages/${message.id}/retry`, { version: message.version, acceptDuplicateRisk });
  const retries = awaitsRetry(message);
  return {
    lift: {
      label: retries ? "Lift the suppression and retry" : "Lift the suppression",
      done: retries ? "Lifted, and queued to be sent." : "Lifted.",
      run: async () => {
        for (const { id } of blocking) await api.delete(`/suppressions/${id}`);
        if (retries) await retry(false);
      },
    },
    // The person has asked for the mail, and the button says "again": that is the consent to a second copy.
    send_again: {
      label: verification ? "Send the same link again" : "Send it again",
      done: "Queued to be sent.",
      run: () => retry(risksDuplicate(message)),
    },
    new_link: {
      label: verification?.ownLink ? "Ask the app for a new link" : "Send a new link",
      done: verification?.ownLink ? "Asked for a new link." : "A new link is queued to be sent.",
      run: () => api.post(`/verifications/${verification?.id}/resend`),
    },
  };
}

function RejectDialog({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const reject = useAction((reason: string | undefined) => api.post(`/verifications/${id}/reject`, { reason }), {
    done: "Rejected.",
    onDone: onClose,
    inline: true,
  });
  return (
    <FormDialog
      title="Reject this verification"
      description="Its links stop working for good, and the app is told."
      submit="Reject"
      variant="danger"
      action={reject}
      onClose={onClose}
      onSubmit={({ reason }) => reject.mutate(reason)}
    >
      <Field label="Reason" hint="The app can read it.">
        <Textarea name="reason" required maxLength={500} />
      </Field>
    </FormDialog>
  );
}

export function Remedies({ situation }: { situation: Situation }): ReactNode {
  const { verification, blocking } = situation;
  const mayLift = useCan("admin") || blocking.every(({ reason }) => reason !== "complaint");
  const remedies = situation.remedies.filter((remedy) => remedy !== "lift" || mayLift);
  const [rejecting, setRejecting] = useState(false);
  const act = useAction(async ({ run, done }: Offer) => run().then(() => done), { done: (words) => words });
  const offers = offersFor(situation);
  return (
    <div className="flex flex-wrap gap-2 border-t px-4 py-3 empty:hidden sm:pl-15">
      {remedies.map((remedy, index) => (
        <Button
          key={remedy}
          variant={index === 0 ? "primary" : "plain"}
          disabled={act.isPending}
          onClick={() => act.mutate(offers[remedy])}
        >
          {offers[remedy].label}
        </Button>
      ))}
      {verification && !verification.final && <Button onClick={() => setRejecting(true)}>Reject…</Button>}
      {verification && rejecting && <RejectDialog id={verification.id} onClose={() => setRejecting(false)} />}
    </div>
  );
}
