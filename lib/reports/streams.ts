import { sql } from "drizzle-orm";
import { z } from "zod";
import { query } from "@/db/database";
import { templateNames } from "@/lib/intake/templates/library";
import { type Context, report } from "@/lib/ledger/context";
import { readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { pauseView, presentPause } from "./providers";

const flow = z.object({ name: z.string(), waiting: z.int().describe("Messages."), pause: pauseView.nullable() });

export const streamsView = z.object({
  streams: z.array(flow.extend({ providers: z.array(z.string()), priority: z.int() })),
  apps: z.array(flow),
  templates: z.array(flow).describe("Those of every app."),
});
export type Streams = z.output<typeof streamsView>;

/** What can be paused besides a provider, and how much mail each has waiting. */
export function readStreams(ctx: Context): Promise<Streams> {
  return report(ctx, async (read) => {
    const holdsAndPauses = await readHoldsAndPauses(read);
    const groups = await query<{ stream: string; app: string; template: string | null; waiting: number }>(
      read.db,
      sql`select stream, app, template, count(*)::int as waiting from deliveries where state = 'pending_delivery' group by 1, 2, 3`,
    );
    const flowOf = (kind: "stream" | "app" | "template", name: string): z.output<typeof flow> => ({
      name,
      waiting: groups.reduce((sum, group) => sum + (group[kind] === name ? group.waiting : 0), 0),
      pause: presentPause(holdsAndPauses, kind, name),
    });
    const paused = holdsAndPauses.pauses.filter(({ kind }) => kind === "template").map(({ name }) => name);
    const templates = new Set([...paused, ...templateNames(ctx.settings)]);
    return {
      streams: Object.entries(ctx.settings.streams).map(([name, { providers, priority }]) => ({
        ...flowOf("stream", name),
        providers,
        priority,
      })),
      apps: Object.keys(ctx.settings.apps).map((name) => flowOf("app", name)),
      templates: [...templates].sort().map((name) => flowOf("template", name)),
    };
  });
}
