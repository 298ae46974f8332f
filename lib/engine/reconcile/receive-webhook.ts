import { Problem } from "@/lib/base/errors";
import { type Context, transact } from "@/lib/ledger/context";
import { firstSeenWith } from "@/lib/ledger/events/write-events";
import type { IncomingWebhook, WebhookContent } from "@/lib/providers/provider";
import { applyEvents } from "./apply-events";
import { borneOut } from "./attribute-events";
import { noteWebhook } from "./poller";
import { recordEvents } from "./record-events";

const failedCheck = (): Problem => new Problem("unauthenticated", "The webhook failed its provider's check.");

/** A signature that does not cover the body would fit any other, so it is bound to the events it first came with. */
async function bindNonce(tx: Context, provider: string, { nonce, events }: WebhookContent): Promise<void> {
  if (!nonce) return;
  const { vault } = tx;
  const eventsHash = vault.hash("content", JSON.stringify(events));
  if ((await firstSeenWith(tx, vault.hash("token", `${provider} ${nonce}`), eventsHash)) !== eventsHash)
    throw failedCheck();
}

/** Checks a provider's webhook by its own scheme and stores its events. A repeat is harmless. */
export async function receiveWebhook(
  ctx: Context,
  name: string,
  request: IncomingWebhook,
): Promise<{ events: number }> {
  const provider = ctx.providers.get(name);
  if (!provider?.readWebhook) throw new Problem("not_found", "No provider of that name takes webhooks.");
  const content = await provider.readWebhook(request);
  if (!content) throw failedCheck();
  const stored = await transact(ctx, async (tx) => {
    await bindNonce(tx, name, content);
    return recordEvents(tx, provider, content.hearsay ? await borneOut(tx, name, content.events) : content.events);
  });
  // Reports that anyone could have written do not show that the provider is telling us everything.
  if (content.events.length > 0 && !content.hearsay) await noteWebhook(ctx, name);
  // Whatever this leaves, the next sweep applies.
  if (stored > 0) await applyEvents(ctx, 500);
  return { events: stored };
}
