import { and, desc, eq, gt } from "drizzle-orm";
import { z } from "zod";
import { alertNotices } from "@/db/schema/alerts";
import { iso } from "@/lib/base/clock";
import { newId } from "@/lib/base/ids";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { ALERT_RULES } from "@/lib/settings/alerts";
import { channelId, postNotice } from "./channels";
import { runbookUrl } from "./notify";

export const channelView = z.object({
  id: z.string(),
  type: z.string(),
  host: z.string().describe("The rest of the URL may hold a credential."),
  rules: z.array(z.enum(ALERT_RULES)).nullable().describe("Null for all."),
  lastError: z.string().nullable().describe("Of its newest notice."),
});
export type ChannelView = z.output<typeof channelView>;

export const channelTestView = z.object({ delivered: z.boolean(), error: z.string().nullable() });
export type ChannelTest = z.output<typeof channelTestView>;

export function listChannels(ctx: Context): Promise<ChannelView[]> {
  return Promise.all(
    ctx.settings.alerts.channels.map(async (channel) => {
      const id = channelId(ctx, channel);
      const [newest] = await ctx.db
        .select({ lastError: alertNotices.lastError })
        .from(alertNotices)
        .where(and(eq(alertNotices.channel, id), gt(alertNotices.attemptCount, 0)))
        .orderBy(desc(alertNotices.id))
        .limit(1);
      const { type, url, rules = null } = channel;
      return { id, type, host: new URL(url).host, rules, lastError: newest?.lastError ?? null };
    }),
  );
}

/** Fires a test alert at one channel and resolves it, so that no incident is left open. Nothing is retried. */
export async function testChannel(ctx: Context, id: string): Promise<ChannelTest> {
  const { settings, clock, actor } = ctx;
  const channel = settings.alerts.channels.find((known) => channelId(ctx, known) === id);
  if (!channel) throw noSuch("alert channel");
  await transact(ctx, (tx) => apply(tx, { audit: [{ action: "alert.test_channel", detail: { type: channel.type } }] }));
  const alert = {
    id: newId(clock.now()),
    rule: "test",
    subject: "",
    severity: "info",
    summary: `${actor.name} is testing this channel. Nothing is wrong.`,
    since: iso(clock.now()),
    url: `${settings.environment.url}/alerts`,
    runbookUrl: runbookUrl(settings),
    acknowledgedBy: null,
  } as const;
  for (const kind of ["firing", "resolved"] as const) {
    const { error } = await postNotice(ctx, channel, { ...alert, kind });
    if (error !== null) return { delivered: false, error };
  }
  return { delivered: true, error: null };
}
