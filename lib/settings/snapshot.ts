import { z } from "zod";
import { duration, formatDuration } from "@/lib/base/duration";
import { settingsFile } from "./file";
import type { Settings } from "./settings";

// A snapshot is the settings as plain data, in the file's own words. A secret in it is what may be shown of it, then a
// NUL and a keyed hash, so that two snapshots can be compared though neither holds a secret.

export type Value = z.core.util.JSONType;
export type Snapshot = Record<string, Value>;
export type Fingerprint = (text: string) => string;

export interface Change {
  path: string;
  from: Value;
  to: Value;
}

const HIDDEN = "(hidden)";
/** Some relays take the token as the user's name too. */
const SECRET_KEY = /api_?key|secret|password|token$|routingKey|accessKeyId|^user$|^ca$/i;

function partsOf(schema: z.ZodType): z.ZodType[] {
  return Object.values(schema.def)
    .flat()
    .filter((part) => part instanceof z.ZodType);
}

const isDuration = (schema: z.ZodType): boolean => schema === duration || partsOf(schema).some(isDuration);

function durationKeysIn(schema: z.ZodType): string[] {
  if (!(schema instanceof z.ZodObject)) return partsOf(schema).flatMap(durationKeysIn);
  return Object.entries<z.ZodType>(schema.shape).flatMap(([key, field]) =>
    isDuration(field) ? key : durationKeysIn(field),
  );
}

const DURATION_KEYS = new Set(durationKeysIn(settingsFile));

/** A URL's user, password and query may be credentials, and so may the path of one that we post to. */
function showableOf(key: string, text: string): string {
  if (SECRET_KEY.test(key)) return HIDDEN;
  if (!/url$|^issuer$/i.test(key) || !URL.canParse(text)) return text;
  const { protocol, username, password, host, pathname, search } = new URL(text);
  const hidesPath = key === "url" && pathname.length > 1;
  if (!(username || password || hidesPath || (search && key !== "linkUrl"))) return text;
  return `${protocol}//${username || password ? `${HIDDEN}@` : ""}${host}${hidesPath ? `/${HIDDEN}` : pathname}`;
}

function snapshotOf(settings: object, fingerprint: Fingerprint): Snapshot {
  const text = JSON.stringify(settings, (key, value: unknown) => {
    if (typeof value === "number" && DURATION_KEYS.has(key)) return value === 0 ? "0s" : formatDuration(value);
    const showable = typeof value === "string" && showableOf(key, value);
    return showable && showable !== value ? `${showable}\0${fingerprint(String(value))}` : value;
  });
  return JSON.parse(text);
}

/** What processes with the same files have in common, wherever each runs and listens. */
export function sharedSnapshot({ file, from, providers, streams }: Settings, fingerprint: Fingerprint): Snapshot {
  const apps = Object.fromEntries(Object.entries(file.apps).map(([name, app]) => [name, app ?? {}]));
  const named = Object.keys(file.providers).length > 0 ? file.providers : providers;
  return snapshotOf({ ...file, from, providers: named, streams, apps }, fingerprint);
}

/** All that one process runs under, and that a reload can change. */
export function fullSnapshot(settings: Settings, fingerprint: Fingerprint): Snapshot {
  const { url, publicUrl, apiKey, cronSecret, logLevel } = settings.environment;
  const { smtp: _, ...shared } = sharedSnapshot(settings, fingerprint);
  const own = {
    smtp: settings.smtp,
    SENDLEDGER_URL: url,
    SENDLEDGER_PUBLIC_URL: publicUrl,
    SENDLEDGER_API_KEY: apiKey,
    SENDLEDGER_LOG_LEVEL: logLevel,
    CRON_SECRET: cronSecret,
  };
  return { ...shared, ...snapshotOf(own, fingerprint) };
}

export const shown = <Part extends Value>(part: Part): Part =>
  JSON.parse(JSON.stringify(part), (_, value: unknown) => (typeof value === "string" ? value.split("\0")[0] : value));

/** A list of plain values is one setting, and a list of sections is compared entry by entry. */
const hasParts = (value: Value): value is Snapshot =>
  typeof value === "object" &&
  value !== null &&
  (!Array.isArray(value) || value.every((one) => typeof one === "object"));

/** A section that comes or goes is one change. */
export function changesBetween(before: Value, after: Value, path: string[] = []): Change[] {
  if (hasParts(before) && hasParts(after)) {
    const partOf = (whole: Snapshot, key: string): Value => (Object.hasOwn(whole, key) ? (whole[key] ?? null) : null);
    return Object.keys({ ...before, ...after }).flatMap((key) =>
      changesBetween(partOf(before, key), partOf(after, key), [...path, key]),
    );
  }
  return JSON.stringify(before) === JSON.stringify(after)
    ? []
    : [{ path: path.join("."), from: shown(before), to: shown(after) }];
}
