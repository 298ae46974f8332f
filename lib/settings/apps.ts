import path from "node:path";
import { z } from "zod";
import { parseSender } from "@/lib/base/address";
import { didYouMean } from "@/lib/base/nearest";
import { addressPatterns, httpUrl, matchesAddress, name, section, sender } from "./fields";
import type { Stream } from "./streams";
import { appVerificationSettings, type verificationSettings } from "./verification";
import { webhookList } from "./webhooks";

export const brandSettings = section({
  name: z.string().trim().min(1).max(100),
  logoUrl: httpUrl,
  // Unquoted, the colour is a comment and the value is null.
  color: z.string('must be a colour in quotes, such as "#0b5cad"').regex(/^#([\da-f]{3}){1,2}$/i),
}).partial();

export const appSettings = section({
  from: sender,
  senders: addressPatterns,
  streams: z.array(name).min(1),
  templates: z.string(),
  brand: brandSettings,
  verification: appVerificationSettings,
  webhooks: webhookList,
}).partial();

type Brand = z.output<typeof brandSettings>;

/** The settings that an app may have for itself. */
export interface OwnSettings {
  from: string;
  /** The user's folder of templates. The built-in ones fill in for names that it lacks. */
  templates: string;
  /** The top level's folder, where an app has one of its own. */
  sharedTemplates?: string;
  brand: Brand;
  verification: z.output<typeof verificationSettings>;
  streams: Record<string, Stream>;
}

/** One product that sends through this installation. */
export interface App {
  /** What stands in for the top level's settings. */
  own: OwnSettings;
  /** Undefined allows any. */
  senders: string[] | undefined;
  streams: string[] | undefined;
}

/** A logo stands for its name, so an app with a name of its own does not inherit it. */
function inheritedBrand(top: Brand, appsName: string | undefined): Brand {
  const { logoUrl: _, ...withoutLogo } = top;
  return appsName === undefined || appsName === top.name ? top : withoutLogo;
}

/** Lays what was written for an app over the top level's settings. `folder` holds the settings file. */
export function resolveApp(written: z.output<typeof appSettings>, top: OwnSettings, folder: string): App {
  const templates = written.templates && path.resolve(folder, written.templates);
  // A stream's sender is the top level's brand, so an app's own goes before it.
  const streams = Object.entries(top.streams).map(([key, stream]) => [
    key,
    { ...stream, from: written.from ?? stream.from },
  ]);
  return {
    senders: written.senders,
    streams: written.streams,
    own: {
      from: written.from ?? top.from,
      templates: templates || top.templates,
      sharedTemplates: templates && top.templates,
      brand: { ...inheritedBrand(top.brand, written.brand?.name), ...written.brand },
      verification: { ...top.verification, ...written.verification },
      streams: Object.fromEntries(streams),
    },
  };
}

export const maySendAs = ({ senders }: App, from: string): boolean =>
  !senders || matchesAddress(senders, parseSender(from)?.address ?? "");

export function* appFaults(appName: string, app: App): Generator<string> {
  const known = Object.keys(app.own.streams);
  for (const stream of app.streams ?? known) {
    const from = app.own.streams[stream]?.from ?? app.own.from;
    if (!known.includes(stream))
      yield `apps.${appName}.streams names "${stream}", which is no stream. ${didYouMean(stream, known)}`;
    else if (!maySendAs(app, from))
      return yield `apps.${appName}.senders does not allow ${from}, which its mail is sent from. Give the app a from of its own, or add that address.`;
  }
}
