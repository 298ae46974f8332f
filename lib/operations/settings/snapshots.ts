import type { Context } from "@/lib/ledger/context";
import { fullSnapshot, type Snapshot, sharedSnapshot } from "@/lib/settings/snapshot";

type Keyed = Pick<Context, "settings" | "vault">;

export const sharedBy = ({ settings, vault }: Keyed): Snapshot =>
  sharedSnapshot(settings, (text) => vault.hash("token", text));

export const inForceIn = ({ settings, vault }: Keyed): Snapshot =>
  fullSnapshot(settings, (text) => vault.hash("token", text));

/** Equal where two processes have read the same settings, in whatever order their files give the keys. */
export function digestOf(ctx: Keyed): string {
  const sorted = JSON.stringify(sharedBy(ctx), (_, value: unknown) =>
    value && typeof value === "object"
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
  return Buffer.from(ctx.vault.hash("token", sorted), "base64url").toString("hex", 0, 6);
}
