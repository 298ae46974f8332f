import { ne, sql } from "drizzle-orm";
import { z } from "zod";
import { webhookOutages, webhooks } from "@/db/schema/webhooks";
import { iso } from "@/lib/base/clock";
import { type Context, report } from "@/lib/ledger/context";
import { pageOf } from "@/lib/ledger/page";
import { endpointId } from "@/lib/ledger/write-webhooks";
import { type WebhookSettings, webhookWarnings } from "@/lib/settings/webhooks";

const backlogView = z.object({
  id: z.string(),
  pending: z.int(),
  failed: z.int(),
  waitingSince: z.iso.datetime().nullable().describe("When the oldest that is pending was made."),
});
export type Backlog = z.output<typeof backlogView>;

const endpointView = backlogView.extend({
  label: z.string().describe("Its `name`. Or its host, with its place in the settings if another has that host."),
  host: z.string().describe("The rest of the URL may hold a credential."),
  app: z.string().nullable().describe("The app whose events it gets. Null gets every app's."),
  events: z.array(z.string()),
  streams: z.array(z.string()).nullable(),
  downSince: z.iso.datetime().nullable().describe("While it takes nothing, and gets only probes."),
  warnings: z.array(z.string()).describe("Events and streams in its settings that can never fire."),
});
export type EndpointView = z.output<typeof endpointView>;

export const endpointsView = pageOf(endpointView).extend({
  removed: z.array(backlogView).describe("Backlogs of URLs that have left the settings. Move or drop them."),
});
export type Endpoints = z.output<typeof endpointsView>;

type Endpoint = Omit<EndpointView, "pending" | "failed" | "waitingSince" | "downSince">;

const hostOf = ({ url }: WebhookSettings): string => new URL(url).host;

export function endpointsOf(ctx: Context): Endpoint[] {
  const all = ctx.settings.webhooks;
  const nameOf = (settings: WebhookSettings): string => settings.name ?? hostOf(settings);
  return all.map((settings, index) => ({
    id: endpointId(ctx, settings),
    label:
      nameOf(settings) +
      (all.some((other) => other !== settings && nameOf(other) === nameOf(settings)) ? ` #${index + 1}` : ""),
    host: hostOf(settings),
    app: settings.app ?? null,
    events: settings.events,
    streams: settings.streams ?? null,
    warnings: webhookWarnings(settings, Object.keys(ctx.settings.streams)),
  }));
}

export function warnOfEndpoints(ctx: Context): void {
  for (const [index, { warnings }] of endpointsOf(ctx).entries())
    for (const warning of warnings) ctx.log.warn(`${ctx.settings.source}: webhooks.${index}.${warning}`);
}

export function listEndpoints(ctx: Context): Promise<Endpoints> {
  return report(ctx, async ({ db }) => {
    const rows = await db
      .select({
        id: webhooks.endpoint,
        pending: sql<number>`(count(*) filter (where state = 'pending'))::int`,
        failed: sql<number>`(count(*) filter (where state = 'failed'))::int`,
        oldest: sql<number | null>`min(created_at) filter (where state = 'pending')`.mapWith(webhooks.createdAt),
      })
      .from(webhooks)
      .where(ne(webhooks.state, "delivered"))
      .groupBy(webhooks.endpoint)
      .orderBy(webhooks.endpoint);
    const backlogs = rows.map(({ oldest, ...row }): Backlog => ({ ...row, waitingSince: iso(oldest) }));
    const outages = await db.select().from(webhookOutages);
    const items = endpointsOf(ctx).map((endpoint) => ({
      pending: 0,
      failed: 0,
      waitingSince: null,
      ...backlogs.find(({ id }) => id === endpoint.id),
      ...endpoint,
      downSince: iso(outages.find((outage) => outage.endpoint === endpoint.id)?.since ?? null),
    }));
    return { items, nextCursor: null, removed: backlogs.filter(({ id }) => !items.some((item) => item.id === id)) };
  });
}
