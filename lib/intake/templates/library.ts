import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { packageRoot } from "@/lib/base/package-root";
import { readText } from "@/lib/base/read-text";
import type { Settings } from "@/lib/settings/settings";

export const PARTS = ["subject", "html", "text"] as const;
export type Part = (typeof PARTS)[number];

/** One template in one locale: `<name>/<locale>.<part>.liquid`. */
export interface Variant {
  locale: string;
  sources: Partial<Record<Part, string>>;
  /** Changes when its files or a shared one do. */
  version: string;
}

export interface Template {
  name: string;
  folder: string;
  /** By locale in lower case. */
  variants: Map<string, Variant>;
}

export interface Library {
  templates: Map<string, Template>;
  /** Layouts and partials: the Liquid files at the top of the folder, by name without `.liquid`. */
  shared: Record<string, string>;
  version: string;
}

const versionOf = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);

function readTemplate(name: string, folder: string, shared: Library["shared"]): Template {
  const variants = new Map<string, Variant>();
  for (const file of readdirSync(folder).sort()) {
    const [, locale, part] = /^([\w-]+)\.(subject|html|text)\.liquid$/.exec(file) ?? [];
    if (!locale || !part) continue;
    const sources = { ...variants.get(locale.toLowerCase())?.sources, [part]: readText(path.join(folder, file)) };
    variants.set(locale.toLowerCase(), { locale, sources, version: versionOf([sources, shared]) });
  }
  return { name, folder, variants };
}

function readLibrary(userFolder: string): Library {
  const shared: Library["shared"] = {};
  const folders = new Map<string, string>();
  for (const root of [path.join(packageRoot(), "templates"), userFolder]) {
    if (!existsSync(/* turbopackIgnore: true */ root)) continue;
    for (const entry of readdirSync(/* turbopackIgnore: true */ root).sort()) {
      const file = path.join(root, entry);
      if (entry.endsWith(".liquid")) shared[entry.slice(0, -".liquid".length)] = readText(file);
      else if (!entry.startsWith(".") && existsSync(`${file}${path.sep}`)) folders.set(entry, file);
    }
  }
  const templates = [...folders].map(([name, folder]) => readTemplate(name, folder, shared));
  const version = versionOf(templates.map(({ name, variants }) => [name, [...variants.values()]]));
  return { templates: new Map(templates.map((template) => [template.name, template])), shared, version };
}

const REREAD_AFTER_MS = 1000;
const cache = new Map<string, { library: Library; readAt: number }>();

/** The user's templates over the built-in ones. An edit shows within a second, or at once with `fresh`. */
export function templateLibrary({ templates }: Pick<Settings, "templates">, { fresh = false } = {}): Library {
  const cached = cache.get(templates);
  if (cached && !fresh && performance.now() - cached.readAt < REREAD_AFTER_MS) return cached.library;
  const read = readLibrary(templates);
  // The same object while nothing has changed, so that what was compiled from it is kept.
  const library = read.version === cached?.library.version ? cached.library : read;
  cache.set(templates, { library, readAt: performance.now() });
  return library;
}

export const DEFAULT_LOCALE = "en";

/** `pt-BR` falls back to `pt`, then to `en`, then to whichever locale the template has. */
export function pickVariant({ variants }: Template, locale = DEFAULT_LOCALE): Variant | undefined {
  const tags = locale.toLowerCase().split("-");
  const wanted = [...tags.map((_, index) => tags.slice(0, tags.length - index).join("-")), DEFAULT_LOCALE];
  return wanted.map((tag) => variants.get(tag)).find(Boolean) ?? variants.values().next().value;
}
