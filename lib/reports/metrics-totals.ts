import { SECOND } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { ACCEPT_BUCKETS, readTotals, type Total } from "@/lib/ledger/counts/totals";
import { OUTCOMES } from "@/lib/policy/vocabulary";

/** A metric as prom-client's registry gives it in JSON. Its `Histogram` takes single observations, and not totals. */
export interface Family {
  name: string;
  help: string;
  type: "gauge" | "counter" | "histogram";
  values: { labels: Record<string, string>; value: number; metricName?: string }[];
}

const TIME_TO_ACCEPT = "sendledger_time_to_accept_seconds";

/** The amounts of one kind, by their labels. Those that the settings foresee start at zero, so that a rate sees the first. */
function amountsOf(totals: readonly Total[], kind: string, foreseen: readonly string[][]): [string[], number][] {
  const amounts = new Map(foreseen.map((labels): [string, [string[], number]] => [`${labels}`, [labels, 0]]));
  for (const { labels, amount } of totals.filter((total) => total.kind === kind))
    amounts.set(`${labels}`, [labels, amount]);
  return [...amounts.values()];
}

function timeToAccept(totals: readonly Total[], stream: string, sumMs: number): Family["values"] {
  const buckets = totals.filter(({ kind, labels }) => kind === "accepted" && labels[0] === stream);
  const within = (bound: number): number =>
    buckets.reduce((sum, { labels, amount }) => sum + (Number(labels[1]) <= bound ? amount : 0), 0);
  return [
    ...ACCEPT_BUCKETS.map((bound) => ({
      metricName: `${TIME_TO_ACCEPT}_bucket`,
      labels: { stream, le: Number.isFinite(bound) ? `${bound}` : "+Inf" },
      value: within(bound),
    })),
    { metricName: `${TIME_TO_ACCEPT}_sum`, labels: { stream }, value: sumMs / SECOND },
    { metricName: `${TIME_TO_ACCEPT}_count`, labels: { stream }, value: within(Number.POSITIVE_INFINITY) },
  ];
}

/** The counters and the histogram. A stream or provider that has left the settings keeps its series. */
export async function totalMetrics(ctx: Context): Promise<Family[]> {
  const totals = await readTotals(ctx);
  const streams = Object.keys(ctx.settings.streams).map((stream) => [stream]);
  const attempts = streams.flatMap((stream) =>
    [...ctx.providers.keys()].flatMap((provider) => OUTCOMES.map((outcome) => [...stream, provider, outcome])),
  );
  return [
    {
      name: "sendledger_messages_total",
      help: "Messages taken in.",
      type: "counter",
      values: amountsOf(totals, "messages", streams).map(([[stream = ""], value]) => ({ labels: { stream }, value })),
    },
    {
      name: "sendledger_attempts_total",
      help: "Attempts that have ended.",
      type: "counter",
      values: amountsOf(totals, "attempts", attempts).map(([[stream = "", provider = "", outcome = ""], value]) => ({
        labels: { stream, provider, outcome },
        value,
      })),
    },
    {
      name: TIME_TO_ACCEPT,
      help: "From when a message first fell due until a provider first accepted it.",
      type: "histogram",
      values: amountsOf(totals, "accepted_ms", streams).flatMap(([[stream = ""], ms]) =>
        timeToAccept(totals, stream, ms),
      ),
    },
  ];
}
