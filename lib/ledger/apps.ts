import { type Column, eq, type SQL } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "@/lib/base/errors";
import type { HashKind } from "@/lib/base/vault";
import { DEFAULT_APP } from "@/lib/policy/apps";
import { name } from "@/lib/settings/fields";
import { settingsOf } from "@/lib/settings/settings";
import type { Context } from "./context";

export const appOf = ({ app }: Context): string => app ?? DEFAULT_APP;

/** For making one app's mail: with its sender, templates and links. */
export const forApp = (ctx: Context, app: string): Context =>
  appOf(ctx) === app ? ctx : { ...ctx, app, settings: settingsOf(ctx.settings, app) };

/** Hashes a value that each app has for itself, such as a key or an account id. No input holds a NUL. */
export const ownHash = (ctx: Context, kind: HashKind, value: string, app = appOf(ctx)): string =>
  ctx.vault.hash(kind, app === DEFAULT_APP ? value : `${app}\0${value}`);

/** The same for every app that the caller may see. */
export const ownHashes = (ctx: Context, kind: HashKind, value: string): string[] =>
  (ctx.actor.app ? [ctx.actor.app] : Object.keys(ctx.settings.apps)).map((app) => ownHash(ctx, kind, value, app));

export const maySee = ({ actor }: Context, { app }: { app: string }): boolean => (actor.app ?? app) === app;

export const appQuery = z.object({ app: name.optional().describe("Only this app's.") });

/** For a caller who names an app. One that is tied to an app knows of no other. */
export function asApp(ctx: Context, app: string | undefined): Context {
  if (app === undefined) return ctx;
  if (!Object.hasOwn(ctx.settings.apps, app) || !maySee(ctx, { app }))
    throw new Problem("not_found", "There is no app of that name.", { field: "app" });
  return forApp(ctx, app);
}

export const ofApp = (column: Column, app: string | undefined): SQL | undefined => (app ? eq(column, app) : undefined);

/** `maySee`, as a condition on a table's `app`. */
export const visibleIn = ({ actor }: Context, column: Column): SQL | undefined => ofApp(column, actor.app);
