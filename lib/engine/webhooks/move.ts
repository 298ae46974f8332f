import { and, gt } from "drizzle-orm";
import { z } from "zod";
import { anyId } from "@/db/database";
import { type WebhookPayload, type WebhookRow, webhooks } from "@/db/schema/webhooks";
import { Problem } from "@/lib/base/errors";
import { firstIdAt } from "@/lib/base/ids";
import { apply } from "@/lib/ledger/apply";
import { type Context, transact } from "@/lib/ledger/context";
import { noSuch } from "@/lib/ledger/deliveries/lock";
import { subscribersOf } from "@/lib/ledger/write-webhooks";
import { DEFAULT_APP, partsOf } from "@/lib/policy/apps";
import { VERIFICATION_STREAM } from "@/lib/settings/streams";
import type { WebhookSettings } from "@/lib/settings/webhooks";
import { backlogOf, requeue, settingsOfEndpoint } from "./replay";

const BATCH = 1000;

export const moveInput = z.strictObject({
  to: z.string().describe("The id of an endpoint in the settings."),
  dryRun: z.boolean().default(false),
});

export const moveView = z.object({
  moved: z.int(),
  left: z.int().describe("Of an app, an event or a stream that this endpoint does not get. They stay in the backlog."),
});
export type MoveResult = z.output<typeof moveView>;

const subjectShape = z.object({ app: z.string().default(DEFAULT_APP), stream: z.string().nullish() });

/** Whether the endpoint would have got this webhook, had it been in the settings then. */
function subscribes(ctx: Context, endpoint: WebhookSettings, { type, data }: WebhookPayload): boolean {
  const { app, stream } = subjectShape.parse(data);
  const { app: owner = null, name = null } = stream ? partsOf(stream) : {};
  const topic = type.startsWith("suppression.")
    ? { type, app: owner, stream: name }
    : { type, app, stream: stream ?? VERIFICATION_STREAM };
  return subscribersOf(ctx, topic).includes(endpoint);
}

async function sortBacklog(
  ctx: Context,
  from: string,
  endpoint: WebhookSettings,
): Promise<{ wanted: string[]; left: number }> {
  const sorted = { wanted: [] as string[], left: 0 };
  let after: string | undefined = firstIdAt(0);
  while (after) {
    const rows: Pick<WebhookRow, "id" | "payload">[] = await ctx.db
      .select({ id: webhooks.id, payload: webhooks.payload })
      .from(webhooks)
      .where(and(backlogOf(from), gt(webhooks.id, after)))
      .orderBy(webhooks.id)
      .limit(BATCH);
    for (const { id, payload } of rows) {
      if (subscribes(ctx, endpoint, ctx.vault.open(payload))) sorted.wanted.push(id);
      else sorted.left++;
    }
    after = rows[BATCH - 1]?.id;
  }
  return sorted;
}

/** For an endpoint whose URL has changed: another takes what the old one had not, as far as it gets such webhooks. */
export async function moveBacklog(
  ctx: Context,
  from: string,
  { to, dryRun }: z.output<typeof moveInput>,
): Promise<MoveResult> {
  const endpoint = settingsOfEndpoint(ctx, to);
  if (!endpoint)
    throw new Problem("invalid_field", "to must be the id of an endpoint in the settings.", { field: "to" });
  if (settingsOfEndpoint(ctx, from))
    throw new Problem("wrong_state", "This endpoint is still in the settings, and its backlog is its own.");
  const { wanted, left } = await sortBacklog(ctx, from, endpoint);
  if (wanted.length + left === 0) throw noSuch("backlog");
  if (dryRun) return { moved: wanted.length, left };
  if (wanted.length === 0) {
    const why = "That endpoint gets none of these webhooks: they are of another app, event or stream. Choose another.";
    throw new Problem("invalid_field", why, { field: "to" });
  }
  return transact(ctx, async (tx) => {
    const moved = await requeue(tx, and(backlogOf(from), anyId(webhooks.id, wanted)), to);
    if (moved === 0) throw noSuch("backlog");
    await apply(tx, { audit: [{ action: "webhook.move", subjectId: to, detail: { moved, left } }] });
    return { moved, left };
  });
}
