import { MINUTE, SECOND } from "@/lib/base/clock";
import { listEndpoints } from "@/lib/engine/webhooks/endpoints";
import { pathTo } from "@/lib/reports/affected";
import { type Finding, type Rule, thresholdFor } from "./rule";
import { counted, moment } from "./words";

/** A healthy endpoint is given this long to take a wave. */
const WAVE_MS = MINUTE;

export const webhookBacklog: Rule = {
  title: "Webhooks waiting",
  severity: "warning",
  // A replayed webhook is as old as its event, and is gone again in a moment.
  fireAfterMs: 5 * SECOND,
  async find(ctx, past) {
    const { minimum, age } = ctx.settings.alerts.webhookBacklog;
    const { items, removed } = await listEndpoints(ctx);
    const backlogs = [
      ...items.map((item) => ({
        ...item,
        stuck: item.downSince !== null,
        cause: item.downSince ? "takes none of them" : "refuses them, or is too slow",
      })),
      ...removed.map((item) => ({
        ...item,
        label: `removed-${item.id.slice(0, 6)}`,
        stuck: true,
        cause: "has left the settings",
      })),
    ];
    return backlogs.flatMap(({ label, pending, waitingSince, stuck, cause }): Finding[] => {
      if (waitingSince === null) return [];
      const since = Date.parse(waitingSince);
      const waited = ctx.clock.now() - since;
      const many = pending >= thresholdFor(past, label, minimum) && (stuck || waited >= WAVE_MS);
      if (!many && waited < thresholdFor(past, label, age)) return [];
      const summary = `The app has not heard ${counted(pending, "webhook")}, the oldest from ${moment(since)}, because the endpoint ${label} ${cause}.`;
      return [{ subject: label, summary, path: pathTo("/webhooks", { state: "pending" }), since }];
    });
  },
};
