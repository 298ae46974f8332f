import type { ReactNode } from "react";
import { formatSpan } from "@/components/format";
import { Notice } from "@/components/ui/notice";
import { Moment } from "@/components/ui/time";
import type { ProviderView } from "@/lib/reports/providers";
import { PausedBy } from "./pause-button";

/** What stops or slows a provider's sending, or the reading of its events. */
export function Conditions({
  provider: { name, pause, hold, throttledUntil, reconciler },
}: {
  provider: ProviderView;
}): ReactNode {
  return (
    <>
      {pause && (
        <Notice tone="warn">
          <PausedBy pause={pause} />
        </Notice>
      )}
      {hold && (
        <Notice tone="bad">
          It has {hold.cause === "outage" ? "been down" : "refused our key or account"} since{" "}
          <Moment time={hold.since} />. Its mail waits or fails over.{" "}
          {pause ? (
            "Nothing tries it until it is resumed."
          ) : (
            <>
              One message at a time tries it, the next from <Moment time={hold.nextProbeAt} />.
            </>
          )}
        </Notice>
      )}
      {throttledUntil && (
        <Notice tone="warn">
          It asked us to wait until <Moment time={throttledUntil} />.
        </Notice>
      )}
      {reconciler?.isBehind && !reconciler.lastError && (
        <Notice tone="warn">
          States are falling behind: mail may show as accepted for {formatSpan(reconciler.lagSeconds * 1000)} after it
          was delivered or bounced. Have the provider send its webhooks to <code>/api/hooks/{name}</code>, or raise{" "}
          <code>reconciler.requestsPerSecond</code> if its limit leaves room.
        </Notice>
      )}
      {reconciler?.gap && (
        <Notice tone="warn">
          Its events from <Moment time={reconciler.gap.from} /> to <Moment time={reconciler.gap.to} /> were gone before
          they could be read. Mail from then may show as accepted although it bounced. Import its suppression list to
          catch up.
        </Notice>
      )}
      {reconciler?.lastError && <Notice tone="warn">Reading its events failed: {reconciler.lastError}</Notice>}
    </>
  );
}
