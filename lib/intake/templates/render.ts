import { type Template as Compiled, Liquid } from "liquidjs";
import { Problem } from "@/lib/base/errors";
import { didYouMean } from "@/lib/base/nearest";
import type { Brand } from "./brand";
import { escapeOnce, markSuperBlocks, toHtml } from "./escaping";
import { addFilters, type Reader } from "./filters";
import { htmlToText } from "./html-to-text";
import { type Library, type Part, pickVariant, type Source, type Variant } from "./library";
import { LONGEST_PART, limitedContext, TOO_MUCH_WORK } from "./limits";
import { OBJECT_AS_TEXT, PrintedObject, withUnprintableObjects } from "./unprintable";

export interface RenderRequest {
  template: string;
  data?: Record<string, unknown>;
  locale?: string;
  timeZone?: string;
  brand?: Brand;
}

export interface Rendered {
  subject: string;
  html: string | undefined;
  text: string | undefined;
  /** The locale that was found, which may be a fallback. */
  locale: string;
  version: string;
}

interface Job {
  template: string;
  data: Record<string, unknown>;
  /** The data as JSON. */
  written: string;
  reader: Reader;
}

interface Engines {
  html: Liquid;
  plain: Liquid;
  compiled: Map<string, Compiled[]>;
}

const enginesByLibrary = new WeakMap<Library, Engines>();

function textOf(source: Source): string {
  if (typeof source === "string") return source;
  throw new Error(source.fault);
}

function createEngine({ shared }: Library, kind: "html" | "plain"): Liquid {
  const onUse = Object.entries(shared).map(([name, source]) => [name, { enumerable: true, get: () => textOf(source) }]);
  const liquid = new Liquid({
    templates: Object.defineProperties({}, Object.fromEntries(onUse)),
    cache: true,
    strictVariables: true,
    strictFilters: true,
    lenientIf: true,
    outputEscape: kind === "html" ? toHtml : undefined,
  });
  addFilters(liquid);
  if (kind === "html") escapeOnce(liquid);
  return liquid;
}

function enginesOf(library: Library): Engines {
  const engines = enginesByLibrary.get(library) ?? {
    html: createEngine(library, "html"),
    plain: createEngine(library, "plain"),
    compiled: new Map(),
  };
  enginesByLibrary.set(library, engines);
  return engines;
}

function explain(error: unknown, file: string): Problem {
  const { originalError } = error as { originalError?: unknown };
  if (originalError instanceof PrintedObject) {
    const { path } = originalError;
    const why = "is an object, and not text. Send text or a number, or print one of its fields";
    return new Problem("invalid_template", `Template ${file} prints ${path}, which ${why}.`, { field: path });
  }
  const message = (error instanceof Error ? error.message : String(error)).split("\n")[0] ?? "";
  if (TOO_MUCH_WORK.test(message)) {
    const why = "a loop runs too often, or the result is too large. Check the numbers and lists in data";
    return new Problem("invalid_template", `Template ${file} was stopped: ${why}.`, { field: "data" });
  }
  const missing = /^undefined variable: ([^\s,]+)/.exec(message)?.[1];
  if (!missing)
    return new Problem("invalid_template", `Template ${file} cannot be rendered: ${message}.`, { field: "template" });
  return new Problem("missing_variable", `data.${missing} is required by template ${file}.`, {
    field: `data.${missing}`,
  });
}

/** Liquid throws and catches an error for each optional variable that is absent, and its stack costs more than the rest. */
function withoutStacks(render: () => string): string {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return render();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function renderPart(library: Library, variant: Variant, part: Part, job: Job): string | undefined {
  const source = variant.sources[part];
  if (source === undefined) return undefined;
  const { html, plain, compiled } = enginesOf(library);
  const engine = part === "html" ? html : plain;
  const file = `${job.template}/${variant.stem}.${part}.liquid`;
  try {
    if (!compiled.has(file)) compiled.set(file, engine.parse(textOf(source)));
    // A copy, because `increment` writes into the scope.
    const context = limitedContext(engine, { ...job.data }, job.written.length, job.reader);
    if (part === "html") markSuperBlocks(context);
    const output = withoutStacks(() => engine.renderSync(compiled.get(file) ?? [], context));
    if (output.length > LONGEST_PART) throw new Error("template render limit exceeded");
    // The brand, or what a filter such as `group_by` makes.
    if (output.includes(OBJECT_AS_TEXT) && !job.written.includes(OBJECT_AS_TEXT))
      throw new Error("it prints an object in place of one of its fields");
    return output.trim();
  } catch (error) {
    throw explain(error, file);
  }
}

export const hasPicture = (html = ""): boolean => /<img\b/i.test(html);

export const noSuchTemplate = ({ templates }: Library, name: string): string =>
  `There is no template "${name}". ${didYouMean(name, [...templates.keys()])}`;

export function renderTemplate(library: Library, request: RenderRequest): Rendered {
  const refuse = (message: string): Problem => new Problem("invalid_template", message, { field: "template" });
  const { template: name, data = {}, locale, timeZone = "UTC", brand } = request;
  const template = library.templates.get(name);
  if (!template) throw refuse(noSuchTemplate(library, name));
  const match = pickVariant(template, locale);
  if (!match) throw refuse(`Template ${name} has no files named <locale>.<subject, html or text>.liquid.`);
  const { variant } = match;
  const reader = { locale: match.formatsIn, moneyLocale: locale ?? match.formatsIn, timeZone, brand };
  const job = { template: name, data: withUnprintableObjects(data, "data"), written: JSON.stringify(data), reader };
  const subject = renderPart(library, variant, "subject", job);
  const html = renderPart(library, variant, "html", job);
  const text = renderPart(library, variant, "text", job) ?? (html && htmlToText(html));
  // A mail that is only a picture has no text to give.
  if (!subject || !(text || (variant.sources.text === undefined && hasPicture(html))))
    throw refuse(`Template ${name}/${variant.stem} needs a subject, and an html or a text part.`);
  return { subject, html, text: text || undefined, locale: variant.locale, version: variant.version };
}
