import { eq } from "drizzle-orm";
import { type DeliveryRow, deliveries } from "@/db/schema/messages";
import { MINUTE } from "@/lib/base/clock";
import type { Context } from "@/lib/ledger/context";
import { type HoldsAndPauses, readHoldsAndPauses } from "@/lib/ledger/providers/holds-and-pauses";
import { providersOn } from "@/lib/policy/routing";
import { streamOf } from "@/lib/settings/settings";

export const OBSTACLES = [
  "app_paused",
  "stream_paused",
  "template_paused",
  "provider_paused",
  "provider_held",
  "sender_held",
] as const;
export type Obstacle = (typeof OBSTACLES)[number];

/** What keeps a waiting message from going when it is due. */
export function obstacleTo(ctx: Context, holds: HoldsAndPauses, delivery: DeliveryRow): Obstacle | null {
  const { state, stream, template, app, senderHash } = delivery;
  if (state !== "pending_delivery") return null;
  if (holds.isPaused("app", app)) return "app_paused";
  if (holds.isPaused("stream", stream)) return "stream_paused";
  if (template && holds.isPaused("template", template)) return "template_paused";
  const providers = providersOn(streamOf(ctx.settings, stream), delivery).filter((name) => ctx.providers.has(name));
  if (providers.length === 0) return null;
  const healthy = providers.filter(holds.isHealthy);
  if (healthy.length > 0) return healthy.every((name) => holds.isHeld(name, senderHash ?? "")) ? "sender_held" : null;
  return providers.every((name) => holds.isPaused("provider", name)) ? "provider_paused" : "provider_held";
}

export type Outlook = "soon" | "delayed" | "never";

/** Whether a message that was just taken in is about to go. */
export async function outlookOf(ctx: Context, id: string): Promise<Outlook> {
  const [delivery] = await ctx.db.select().from(deliveries).where(eq(deliveries.id, id));
  if (!delivery || delivery.state === "undeliverable" || delivery.reason === "not_allowed") return "never";
  const isLate = delivery.state === "pending_delivery" && (delivery.dueAt ?? 0) > ctx.clock.now() + MINUTE;
  return isLate || obstacleTo(ctx, await readHoldsAndPauses(ctx), delivery) ? "delayed" : "soon";
}
