import { and, eq, type SQL } from "drizzle-orm";
import { z } from "zod";
import { deliveries } from "@/db/schema/messages";
import { type Context, report } from "@/lib/ledger/context";
import { keyWindowMs } from "@/lib/ledger/deliveries/rules";
import { credentialHashes } from "@/lib/ledger/providers/credentials";
import type { Settings } from "@/lib/settings/settings";
import { settingsWarnings } from "@/lib/settings/summary";
import { counted } from "../alerts/rules/words";

export const reloadView = z.object({
  changes: z
    .array(z.object({ path: z.string(), from: z.unknown(), to: z.unknown() }))
    .describe("With secrets hidden. `from` is null for what is added, and `to` for what is removed."),
  needsRestart: z.array(z.string()).describe("What differs too, and stays as it is until a restart."),
  strands: z
    .array(z.object({ path: z.string(), waiting: z.int() }))
    .describe("Each stream, app or provider that goes while mail waits for it."),
  warnings: z.array(z.string()).describe("That, and whatever else a person should know first, in sentences."),
});
export type Reloaded = z.output<typeof reloadView>;

/** The waiting mail that cannot go without one. Mail can do without a provider unless it is tied there. */
const NEEDS: Record<"streams" | "apps" | "providers", (name: string) => SQL | undefined> = {
  streams: (name) => eq(deliveries.stream, name),
  apps: (name) => eq(deliveries.app, name),
  providers: (name) => and(eq(deliveries.route, "only"), eq(deliveries.routeProvider, name)),
};

/** The providers that are in both, under another key or at another address. */
export const rekeyed = (before: Record<string, string>, after: Record<string, string>): string[] =>
  Object.keys(after).filter((name) => name in before && before[name] !== after[name]);

/** What would become of the mail that waits, if `next` took the place of the settings of `ctx`. */
export function readEffects(ctx: Context, next: Settings): Promise<Pick<Reloaded, "strands" | "warnings">> {
  return report(ctx, async ({ db, settings, vault }) => {
    const waitingFor = (needs: SQL | undefined): Promise<number> =>
      db.$count(deliveries, and(eq(deliveries.state, "pending_delivery"), needs));
    const strands: Reloaded["strands"] = [];
    for (const kind of ["streams", "apps", "providers"] as const) {
      for (const name of Object.keys(settings[kind]).filter((one) => !Object.hasOwn(next[kind], one))) {
        const waiting = await waitingFor(NEEDS[kind](name));
        if (waiting > 0) strands.push({ path: `${kind}.${name}`, waiting });
      }
    }
    const warnings = strands.map(
      ({ path, waiting }) =>
        `Removing ${path} strands ${counted(waiting, "waiting mail")}. Such mail goes to review as unroutable, and returns to the queue if ${path} does.`,
    );
    for (const name of rekeyed(credentialHashes(ctx), credentialHashes({ settings: next, vault }))) {
      const repeats = and(eq(deliveries.inDoubt, true), eq(deliveries.mayRepeat, false), eq(deliveries.provider, name));
      const count = keyWindowMs(ctx, name) > 0 ? await waitingFor(repeats) : 0;
      if (count > 0)
        warnings.push(
          `${name} has ${counted(count, "mail")} in doubt. Its new key or address may be another account's, so that mail waits for evidence and is not repeated.`,
        );
    }
    return { strands, warnings: [...warnings, ...settingsWarnings(next)] };
  });
}
