"use client";

import { RotateCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { withParams } from "@/components/data/api";
import { plural } from "@/components/format";
import { BulkDialog } from "@/components/messages/bulk-dialog";
import { useCan } from "@/components/shell/viewer";
import { Button } from "@/components/ui/button";
import { TextLink } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { Moment } from "@/components/ui/time";
import { gistOf } from "@/lib/base/gist";
import { OUTAGE_REASONS } from "@/lib/policy/stranded";
import type { ProviderView } from "@/lib/reports/providers";

/** What a provider is failing at short of a hold, and what its failures have left in review. */
export function Failures({ provider }: { provider: ProviderView }): ReactNode {
  const { name, state, hold, failing, heldSenders, stranded } = provider;
  const canOperate = useCan("operate");
  const [confirmed, setConfirmed] = useState<number>();
  const filter = { state: "needs_review", provider: name, reason: OUTAGE_REASONS.join() };
  return (
    <>
      {failing && !hold && (
        <Notice tone={failing.messages > 1 ? "bad" : "warn"}>
          Its last {plural(failing.attempts, "attempt")} failed, for {plural(failing.messages, "message")}, since{" "}
          <Moment time={failing.since} />.{failing.messages === 1 && " The fault may be that message’s own."}
        </Notice>
      )}
      {heldSenders.map(({ sender, since, detail }) => (
        <Notice key={sender} tone="bad">
          It has refused to send from <strong className="font-medium">{sender}</strong> since <Moment time={since} />.
          Verify that sender or its domain at {name}, and its mail goes by itself. Other senders’ mail still goes.{" "}
          <TextLink href={withParams("/messages", { sender, due: true })}>See its mail</TextLink>
          <q className="mt-1 line-clamp-3 text-xs">{gistOf(detail)}</q>
        </Notice>
      ))}
      {stranded > 0 && (
        <div className="flex flex-wrap items-center gap-2 rounded-md bg-sunken px-3 py-2">
          <p className="mr-auto">
            Its failures have put{" "}
            <TextLink href={withParams("/messages", filter)}>{plural(stranded, "message")}</TextLink> in review.
          </p>
          {canOperate && (
            <Button
              size="small"
              variant={state === "healthy" ? "primary" : "plain"}
              onClick={() => setConfirmed(stranded)}
            >
              <RotateCw /> Retry {stranded === 1 ? "it" : "them"}
            </Button>
          )}
        </div>
      )}
      {confirmed && (
        <BulkDialog verb="retry" filter={filter} confirmed={confirmed} onClose={() => setConfirmed(undefined)} />
      )}
    </>
  );
}
