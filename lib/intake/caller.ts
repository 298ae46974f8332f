import { Problem } from "@/lib/base/errors";
import { appOf, asApp, forApp } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { DEFAULT_APP } from "@/lib/policy/apps";
import { maySendAs } from "@/lib/settings/apps";

/** For taking in what a caller sends: it belongs to the app of its key. */
export const forCaller = (ctx: Context): Context => forApp(ctx, ctx.actor.app ?? DEFAULT_APP);

/** A person belongs to no app, and so may name one. A key sends only as its own. */
export function sendingAs(ctx: Context, app: string | undefined): Context {
  const { actor } = ctx;
  if (app === undefined || app === (actor.app ?? DEFAULT_APP)) return ctx;
  if (actor.kind !== "user") throw new Problem("forbidden", "A key sends only as its own app.", { field: "app" });
  return { ...asApp(ctx, app), actor: { ...actor, app } };
}

/** Refuses a stream or a sender that the app's settings do not allow it. */
export function checkAllowed(ctx: Context, stream: string, from?: string): void {
  const name = appOf(ctx);
  const app = ctx.settings.apps[name];
  if (!app) throw new Problem("forbidden", `The app ${name} is no longer in the settings.`);
  if (app.streams && !app.streams.includes(stream))
    throw new Problem("forbidden", `The app ${name} may send only on ${app.streams.join(", ")}.`, { field: "stream" });
  if (from && !maySendAs(app, from))
    throw new Problem("forbidden", `from is not among the senders that the settings allow the app ${name}.`, {
      field: "from",
    });
}
