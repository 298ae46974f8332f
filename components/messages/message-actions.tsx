"use client";

import { RotateCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { MessageView } from "@/lib/ledger/messages/views";
import type { Offer, Offered } from "@/lib/operations/review/offers";
import { api } from "../data/api";
import { useAction } from "../data/hooks";
import { useViewer } from "../shell/viewer";
import { Button } from "../ui/button";
import { FormDialog } from "../ui/dialog";
import { Menu } from "../ui/menu";
import { Notice } from "../ui/notice";
import { BulkDialog } from "./bulk-dialog";
import { type Choices, sends, submitLabel, useVerbs, VERBS, type Verb, VerbFields } from "./verbs";

interface Asked {
  verb: Verb;
  /** As the person saw it. Its version goes with the request, so that two people acting on one row cause one send. */
  message: Offered;
  withoutCopies?: true;
}

function act(
  { verb, message, withoutCopies }: Asked,
  key: string,
  more: Choices & { note?: string } = {},
): Promise<MessageView> {
  const body = {
    ...more,
    withoutCopies,
    version: message.version,
    rerender: verb === "rerender" || undefined,
    ...VERBS[verb].implies,
  };
  return api.post(`/messages/${message.id}/${sends(verb) ? "retry" : verb.replace("_", "-")}`, body, key);
}

const OUTCOMES: Partial<Record<Verb, string>> = {
  close: "Closed.",
  reopen: "Back in review.",
  mark_sent: "Recorded as sent.",
};

/** By the verb, since the message's own state says nothing of what was done to a copy. */
const outcomeOf = (verb: Verb): string => OUTCOMES[verb] ?? "Queued to be sent.";

const offerOf = ({ actions }: Offered, verb: Verb): Offer | undefined =>
  actions?.find(({ action, allowed }) => allowed && action === (sends(verb) ? "retry" : verb));

/** The server's word. Another provider and a new rendering are kinds of retry, which waiting mail can have too. */
function isOffered(message: Offered, verb: Verb): boolean {
  const changeable = offerOf(message, "retry") !== undefined || message.state === "pending_delivery";
  if (verb === "send_now")
    return changeable && Date.parse(message.sendAt ?? "") > Date.now() && message.attemptCount === 0;
  if (verb === "reroute") return changeable;
  if (verb === "rerender") return changeable && message.template !== null && !message.inDoubt;
  if (verb === "suppress") return message.state !== "undeliverable";
  return verb !== "move" && offerOf(message, verb) !== undefined;
}

function VerbDialog({ asked, onClose }: { asked: Asked; onClose(): void }): ReactNode {
  const { label, effect } = VERBS[asked.verb];
  const [choices, setChoices] = useState<Choices>({});
  const submit = useAction((more: Choices & { note?: string }, key) => act(asked, key, more), {
    done: outcomeOf(asked.verb),
    onDone: onClose,
    inline: true,
  });
  const offer = offerOf(asked.message, asked.verb);
  return (
    <FormDialog
      title={label}
      description={effect}
      submit={submitLabel(asked.verb, "this message")}
      action={submit}
      onClose={onClose}
      onSubmit={({ note }) => submit.mutate({ ...choices, note: note || undefined })}
    >
      {offer?.why && <Notice tone="warn">{offer.why}</Notice>}
      <VerbFields
        verb={asked.verb}
        choices={choices}
        onChange={setChoices}
        needs={[...(offer?.needs ?? []), submit.error?.field ?? ""]}
      />
    </FormDialog>
  );
}

export interface MessageActions {
  buttonsFor(message: Offered): ReactNode;
  /** Render it once, outside the rows, so that it stays open when its row leaves the list. */
  dialog: ReactNode;
}

/** With `withoutCopies`, each action takes the one address that its row shows. */
export function useMessageActions(withoutCopies?: true): MessageActions {
  const { permissions } = useViewer();
  const verbs = useVerbs().filter((verb) => permissions.includes(verb === "suppress" ? "operate" : "support"));
  const [asked, setAsked] = useState<Asked | null>(null);
  const retry = useAction((message: MessageView, key) => act({ verb: "retry", message, withoutCopies }, key), {
    done: outcomeOf("retry"),
  });
  const close = (): void => setAsked(null);

  const buttonsFor = (message: Offered): ReactNode => {
    const offered = verbs.filter((verb) => isOffered(message, verb));
    const inReview = [message, ...(withoutCopies ? [] : message.copies)].some(({ state }) => state === "needs_review");
    const oneClick = inReview && offerOf(message, "retry")?.needs.length === 0;
    return (
      <div className="flex items-center justify-end gap-1">
        {oneClick && (
          <Button
            size="small"
            disabled={retry.isPending && retry.variables?.id === message.id}
            onClick={() => retry.mutate(message)}
          >
            <RotateCw /> Retry
          </Button>
        )}
        <Menu
          label={`Actions for ${message.toMasked}`}
          items={offered
            .filter((verb) => !oneClick || verb !== "retry")
            .map((verb) => ({ label: VERBS[verb].label, onSelect: () => setAsked({ verb, message, withoutCopies }) }))}
        />
      </div>
    );
  };

  if (asked?.verb === "suppress")
    return {
      buttonsFor,
      dialog: (
        <BulkDialog
          verb="suppress"
          filter={{ ids: [asked.message.id] }}
          withoutCopies={withoutCopies}
          onClose={close}
        />
      ),
    };
  return { buttonsFor, dialog: asked && <VerbDialog asked={asked} onClose={close} /> };
}
