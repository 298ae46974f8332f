import { formatDuration } from "@/lib/base/duration";
import type { Abilities } from "./provider";

const WAYS: Record<Abilities["events"][number], string> = {
  feed: "feed",
  per_message: "per message",
  webhook: "webhook",
};

const TRACKING: Record<Abilities["trackingSwitch"], string> = {
  per_message: "off in each request",
  per_domain: "set for the domain",
  unknown: "no known switch",
  no_tracking: "none",
};

const yesOrNo = (able: boolean): string => (able ? "yes" : "no");

/** Abilities in words, by heading, the same for the command line and the dashboard. */
export function describeAbilities(abilities: Abilities): Record<string, string> {
  const { deduplicationWindowMs, events, eventLagMs } = abilities;
  return {
    Deduplicates: deduplicationWindowMs === null ? "no" : `for ${formatDuration(deduplicationWindowMs)}`,
    Events: events.map((way) => WAYS[way]).join(", ") || "none",
    "Event lag": eventLagMs === null ? "n/a" : formatDuration(eventLagMs),
    Batches: (abilities.batchSize ?? 1) > 1 ? `of ${abilities.batchSize}` : "no",
    Search: yesOrNo(abilities.search),
    "Returns our id": yesOrNo(abilities.carriesTag),
    Headers: yesOrNo(abilities.customHeaders),
    Tracking: TRACKING[abilities.trackingSwitch],
    "Suppression list": yesOrNo(abilities.suppressionList),
  };
}
