"use client";

import { type ReactNode, useState } from "react";
import { request } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Textarea } from "@/components/ui/field";
import type { Repair } from "@/lib/operations/support/findings/finding";

/** Sends the request that the server wrote, with the version that this page showed. */
function send({ request: { method, path, body } }: Repair, key: string, fields?: object): Promise<unknown> {
  return request(method, path, body && { ...body, ...fields }, { "idempotency-key": key });
}

function Confirm({ repair, onClose }: { repair: Repair; onClose(): void }): ReactNode {
  const act = useAction((fields: object, key) => send(repair, key, fields), {
    done: repair.done,
    onDone: onClose,
    inline: true,
  });
  const label = repair.label.replace("…", "");
  const rejects = repair.action === "reject";
  return (
    <FormDialog
      title={rejects ? "Reject this verification" : `${label}?`}
      description={repair.confirm}
      submit={label}
      variant={rejects ? "danger" : "primary"}
      action={act}
      onClose={onClose}
      onSubmit={(fields) => act.mutate(fields)}
    >
      {repair.needs.includes("reason") && (
        <Field label="Reason" hint="The app can read it.">
          <Textarea name="reason" required maxLength={500} />
        </Field>
      )}
    </FormDialog>
  );
}

export interface Repairing {
  start(repair: Repair): void;
  isBusy: boolean;
  /** Render it once, so that it stays open when its problem leaves the list. */
  dialog: ReactNode;
}

export function useRepairing(): Repairing {
  const [asking, setAsking] = useState<Repair>();
  const act = useAction((repair: Repair, key) => send(repair, key).then(() => repair.done), { done: (words) => words });
  return {
    start: (repair) => (repair.confirm ? setAsking(repair) : act.mutate(repair)),
    isBusy: act.isPending,
    dialog: asking && <Confirm repair={asking} onClose={() => setAsking(undefined)} />,
  };
}
