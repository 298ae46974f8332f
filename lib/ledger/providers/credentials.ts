import { and, eq, isNull, or } from "drizzle-orm";
import { deliveries } from "@/db/schema/messages";
import { credentialOf } from "@/lib/settings/credential";
import type { ProviderSettings } from "@/lib/settings/providers";
import type { Context } from "../context";

type Hashes = Record<string, string>;

/** Each transition asks, and a reload makes new settings. */
const hashed = new WeakMap<Record<string, ProviderSettings>, Hashes>();

/** A short hash of each provider's key and address, by its name. */
export function credentialHashes({ settings: { providers }, vault }: Pick<Context, "settings" | "vault">): Hashes {
  const hashes =
    hashed.get(providers) ??
    Object.fromEntries(
      Object.entries(providers).map(([name, provider]) => [
        name,
        vault.hash("token", credentialOf(provider)).slice(0, 12),
      ]),
    );
  hashed.set(providers, hashes);
  return hashes;
}

/** A request from before credentials were kept counts as made with those that this release first runs under. */
export async function stampOldRequests(ctx: Context): Promise<void> {
  const mayBeRepeated = or(eq(deliveries.inDoubt, true), eq(deliveries.state, "sending"));
  for (const [provider, credential] of Object.entries(credentialHashes(ctx))) {
    await ctx.db
      .update(deliveries)
      .set({ credential })
      .where(and(mayBeRepeated, eq(deliveries.provider, provider), isNull(deliveries.credential)));
  }
}
