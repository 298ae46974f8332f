"use client";

import { type ReactNode, useState } from "react";
import { request } from "@/components/data/api";
import { useAction } from "@/components/data/hooks";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/dialog";
import { Field, Textarea } from "@/components/ui/field";
import { TextLink } from "@/components/ui/links";
import { Ago } from "@/components/ui/time";
import { Verdict } from "@/components/ui/verdict";
import { tellAction } from "@/components/words";
import type { Finding, Repair } from "@/lib/operations/support/findings/finding";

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

export function FindingItem({ finding, repairing }: { finding: Finding; repairing: Repairing }): ReactNode {
  const { id, tone, headline, advice, messageIds, nextAttemptAt, lastRepair } = finding;
  const repairs = useCan("support") ? finding.repairs : [];
  const offered = repairs.filter(({ allowed }) => allowed);
  const [likeliest] = repairs;
  return (
    <li className="border-t first:border-t-0">
      <Verdict tone={tone} sentence={headline}>
        {advice}
        {nextAttemptAt && Date.parse(nextAttemptAt) > Date.now() && (
          <>
            {" "}
            Next try <Ago time={nextAttemptAt} />.
          </>
        )}{" "}
        {messageIds.includes(id) && <TextLink href={`/messages/${id}`}>Timeline</TextLink>}
      </Verdict>
      <div className="-mt-1 grid gap-2 px-4 pb-4 pl-15 empty:hidden">
        {lastRepair && (
          <p className="font-medium text-accent">
            {tellAction(lastRepair)} <Ago time={lastRepair.createdAt} />.
          </p>
        )}
        {likeliest && !likeliest.allowed && (
          <p className="text-muted">
            “{likeliest.label}” is not possible now. {likeliest.why}
          </p>
        )}
        {offered.length > 0 && (
          <div className="flex flex-wrap gap-2">
            {offered.map((repair) => (
              <Button
                key={repair.action}
                variant={repair === likeliest && !lastRepair && repair.action !== "reject" ? "primary" : "plain"}
                disabled={repairing.isBusy}
                onClick={() => repairing.start(repair)}
              >
                {repair.label}
              </Button>
            ))}
          </div>
        )}
      </div>
    </li>
  );
}
