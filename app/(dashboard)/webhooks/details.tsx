"use client";

import type { ReactNode } from "react";
import { api } from "@/components/data/api";
import { useAction, useApi } from "@/components/data/hooks";
import { Loaded } from "@/components/data/loaded";
import { plural } from "@/components/format";
import { useCan } from "@/components/shell/viewer";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { type Entry, History } from "@/components/ui/history";
import { TextLink } from "@/components/ui/links";
import { Facts, Raw } from "@/components/ui/page";
import { Ago } from "@/components/ui/time";
import type { WebhookDetail, WebhookView } from "@/lib/engine/webhooks/list";

export function State({ state, lastError, label }: WebhookView): ReactNode {
  if (state !== "delivered" && label === null) return <Badge tone="bad">No endpoint</Badge>;
  if (state === "pending") return lastError ? <Badge tone="warn">Retrying</Badge> : <Badge>Waiting</Badge>;
  return state === "delivered" ? <Badge tone="good">Delivered</Badge> : <Badge tone="bad">Given up</Badge>;
}

export function About({ messageId, addressMasked, reference }: WebhookView): ReactNode {
  return (
    <span className="wrap-anywhere">
      {messageId ? <TextLink href={`/messages/${messageId}`}>{addressMasked}</TextLink> : addressMasked}{" "}
      {reference && <code className="text-muted text-xs">{reference}</code>}
    </span>
  );
}

/** Attempts in a row that got the same answer are one line, at the time of the last. */
function linesOf(attempts: WebhookDetail["attempts"]): Entry[] {
  const ends = attempts.flatMap(({ status, error }, index) => {
    const next = attempts[index + 1];
    return next && error !== null && next.status === status && next.error === error ? [] : index;
  });
  return ends.flatMap((end, place) => {
    const [attempt, count] = [attempts[end], end - (ends[place - 1] ?? -1)];
    if (!attempt) return [];
    return attempt.error === null
      ? { at: attempt.at, tone: "good", title: `Your app took it, with ${attempt.status}` }
      : { at: attempt.at, tone: "warn", title: `${plural(count, "attempt")} failed`, detail: attempt.error };
  });
}

export function Details({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const canOperate = useCan("operate");
  const query = useApi<WebhookDetail>(`/webhooks/${id}`);
  const replay = useAction(() => api.post(`/webhooks/${id}/replay`), { done: "Queued to be sent again." });
  return (
    <Dialog wide title={query.data?.type ?? "Webhook"} onClose={onClose}>
      <Loaded query={query}>
        {(webhook) => (
          <>
            <Facts
              facts={{
                State: <State {...webhook} />,
                About: <About {...webhook} />,
                Endpoint: webhook.label ?? "No longer in the settings",
                "webhook-id": <code>{webhook.id}</code>,
                Attempts: webhook.attemptCount,
                "Last answer": webhook.attempts.length === 0 ? (webhook.lastError ?? webhook.lastStatus) : null,
                "Next attempt": webhook.nextAttemptAt && <Ago time={webhook.nextAttemptAt} />,
              }}
            />
            {webhook.attempts.length > 0 && <History entries={linesOf(webhook.attempts)} />}
            <details>
              <summary className="w-fit rounded text-muted leading-7 hover:text-ink">What is sent</summary>
              <Raw>{webhook.payload}</Raw>
            </details>
            {canOperate && webhook.host && (
              <Button className="justify-self-end" busy={replay.isPending} onClick={() => replay.mutate()}>
                Send again
              </Button>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
