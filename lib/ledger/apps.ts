import { type Column, eq, type SQL } from "drizzle-orm";
import { z } from "zod";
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

export const ofApp = (column: Column, app: string | undefined): SQL | undefined => (app ? eq(column, app) : undefined);

/** `maySee`, as a condition on a table's `app`. */
export const visibleIn = ({ actor }: Context, column: Column): SQL | undefined => ofApp(column, actor.app);
