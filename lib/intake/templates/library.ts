import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { isSettingsError, rootCause } from "@/lib/base/errors";
import { packageRoot } from "@/lib/base/package-root";
import { readText } from "@/lib/base/read-text";
import { type Settings, settingsOf } from "@/lib/settings/settings";
import { DEFAULT_LOCALE, formattingLocale, matchLocale } from "./locales";

export const PARTS = ["subject", "html", "text"] as const;
export type Part = (typeof PARTS)[number];

/** A file's text, or why it cannot be read. That stops only the templates that use it. */
export type Source = string | { fault: string };

/** One template in one locale: `<name>/<locale>.<part>.liquid`. */
export interface Variant {
  /** As a language tag: `pt-BR`, also for files named `pt_BR`. */
  locale: string;
  /** How its files' names start. */
  stem: string;
  sources: Partial<Record<Part, Source>>;
  /** Changes when its files or a shared one do. */
  version: string;
}

interface Match {
  variant: Variant;
  /** The locale of its dates. */
  formatsIn: string;
}

export interface Template {
  name: string;
  folder: string;
  /** By locale in lower case. */
  variants: Map<string, Variant>;
  /** What each locale that was asked for has found. Matching costs more than rendering. */
  matches: Map<string | undefined, Match | undefined>;
}

/** The words of the recipient's pages in one locale: `pages.<locale>.yaml`. */
export interface PageFile {
  file: string;
  locale: string;
  source: Source;
}

export interface Library {
  templates: Map<string, Template>;
  /** Layouts and partials: the Liquid files at the top of the folder, by name without `.liquid`. */
  shared: Record<string, Source>;
  /** The built-in ones first. */
  pageFiles: PageFile[];
  version: string;
}

const versionOf = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);

function readSource(file: string): Source {
  try {
    return readText(file);
  } catch (error) {
    const why = isSettingsError(error) ? "is not UTF-8" : `cannot be read (${rootCause(error).code})`;
    return { fault: `${path.basename(file)} ${why}` };
  }
}

/** A template's folder that is gone or closed has no files, and stops no other template. */
function filesIn(folder: string): string[] {
  try {
    return readdirSync(/* turbopackIgnore: true */ folder).sort();
  } catch {
    return [];
  }
}

const PART_FILE = /^([\w-]+)\.(subject|html|text)\.liquid$/;

/** An app's folder may lie among the templates, as `templates/shop` does, and is not one of them. */
const isForApps = (folder: string, appFolders: readonly string[]): boolean =>
  appFolders.some((own) => `${own}${path.sep}`.startsWith(`${folder}${path.sep}`)) &&
  !filesIn(folder).some((file) => PART_FILE.test(file));

function readTemplate(name: string, folder: string, shared: Library["shared"]): Template {
  const variants = new Map<string, Variant>();
  for (const file of filesIn(folder)) {
    const [, stem, part] = PART_FILE.exec(file) ?? [];
    if (!stem || !part) continue;
    const locale = stem.replaceAll("_", "-");
    const sources = { ...variants.get(locale.toLowerCase())?.sources, [part]: readSource(path.join(folder, file)) };
    variants.set(locale.toLowerCase(), { locale, stem, sources, version: versionOf([sources, shared]) });
  }
  return { name, folder, variants, matches: new Map() };
}

function readLibrary(userFolders: readonly string[], appFolders: readonly string[]): Library {
  const shared: Library["shared"] = {};
  const pageFiles: PageFile[] = [];
  const folders = new Map<string, string>();
  for (const root of [path.join(packageRoot(), "templates"), ...userFolders]) {
    if (!existsSync(/* turbopackIgnore: true */ root)) continue;
    // Not `filesIn`: if the whole folder is closed, the built-in templates must not go out in place of the user's.
    for (const entry of readdirSync(/* turbopackIgnore: true */ root).sort()) {
      const file = path.join(root, entry);
      // Editors keep their locks and backups under such names.
      if (entry.startsWith(".")) continue;
      const locale = /^pages\.(.+)\.ya?ml$/i.exec(entry)?.[1]?.replaceAll("_", "-");
      if (locale) pageFiles.push({ file, locale, source: readSource(file) });
      else if (entry.endsWith(".liquid")) shared[entry.slice(0, -".liquid".length)] = readSource(file);
      else if (existsSync(`${file}${path.sep}`) && !isForApps(file, appFolders)) folders.set(entry, file);
    }
  }
  const templates = [...folders].map(([name, folder]) => readTemplate(name, folder, shared));
  const version = versionOf([templates.map(({ name, variants }) => [name, [...variants.values()]]), pageFiles]);
  return { templates: new Map(templates.map((template) => [template.name, template])), shared, pageFiles, version };
}

const REREAD_AFTER_MS = 1000;
const cache = new Map<string, { library: Library; readAt: number }>();

/** The user's templates over the built-in ones. An edit shows within a second, or at once with `fresh`. */
export function templateLibrary(
  { templates, sharedTemplates, appFolders }: Pick<Settings, "templates" | "sharedTemplates" | "appFolders">,
  { fresh = false } = {},
): Library {
  const folders = sharedTemplates ? [sharedTemplates, templates] : [templates];
  const key = folders.join();
  const cached = cache.get(key);
  if (cached && !fresh && performance.now() - cached.readAt < REREAD_AFTER_MS) return cached.library;
  const read = readLibrary(folders, appFolders);
  // The same object while nothing has changed, so that what was compiled from it is kept.
  const library = read.version === cached?.library.version ? cached.library : read;
  cache.set(key, { library, readAt: performance.now() });
  return library;
}

/** Of every app. */
export const templateNames = (settings: Settings): string[] => [
  ...new Set(
    Object.keys(settings.apps).flatMap((app) => [...templateLibrary(settingsOf(settings, app)).templates.keys()]),
  ),
];

const MOST_MATCHES = 500;

export function pickVariant({ variants, matches }: Template, locale?: string): Match | undefined {
  if (matches.size >= MOST_MATCHES) matches.clear();
  if (!matches.has(locale)) {
    const offered = [...variants.values()].map((variant) => variant.locale);
    const variant = variants.get(matchLocale(locale ?? DEFAULT_LOCALE, offered)?.toLowerCase() ?? "");
    matches.set(locale, variant && { variant, formatsIn: formattingLocale(locale, variant.locale) });
  }
  return matches.get(locale);
}

/** The locale that was asked for, or else the one that the template is sent in, which need not be English. */
export function readersLocale(settings: Settings, name: string | undefined, asked?: string): string | undefined {
  const template = name && !asked ? templateLibrary(settings).templates.get(name) : undefined;
  return template ? pickVariant(template)?.variant.locale : asked;
}
