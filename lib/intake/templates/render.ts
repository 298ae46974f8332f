import { convert } from "html-to-text";
import { type Template as Compiled, Liquid } from "liquidjs";
import { Problem } from "@/lib/base/errors";
import { didYouMean } from "@/lib/base/nearest";
import { type Library, type Part, pickVariant, type Variant } from "./library";
import { when } from "./when";

export interface RenderRequest {
  template: string;
  data?: Record<string, unknown>;
  locale?: string;
  timeZone?: string;
}

export interface Rendered {
  subject: string;
  html: string | undefined;
  text: string | undefined;
  /** The locale that was found, which may be a fallback. */
  locale: string;
  version: string;
}

interface Engines {
  html: Liquid;
  plain: Liquid;
  compiled: Map<string, Compiled[]>;
}

const enginesByLibrary = new WeakMap<Library, Engines>();

function createEngine({ shared }: Library, outputEscape?: "escape"): Liquid {
  const limits = { renderLimit: 2000, memoryLimit: 50_000_000 };
  const liquid = new Liquid({
    templates: shared,
    cache: true,
    strictVariables: true,
    strictFilters: true,
    lenientIf: true,
    outputEscape,
    ...limits,
  });
  liquid.registerFilter("when", function (value: unknown, style = "date") {
    const { locale, timeZone } = this.context.globals as { locale: string; timeZone: string };
    return when(value, style, locale, timeZone);
  });
  return liquid;
}

function enginesOf(library: Library): Engines {
  const engines = enginesByLibrary.get(library) ?? {
    html: createEngine(library, "escape"),
    plain: createEngine(library),
    compiled: new Map(),
  };
  enginesByLibrary.set(library, engines);
  return engines;
}

function explain(error: unknown, file: string): Problem {
  const message = (error instanceof Error ? error.message : String(error)).split("\n")[0] ?? "";
  const missing = /^undefined variable: ([^\s,]+)/.exec(message)?.[1];
  if (!missing)
    return new Problem("invalid_template", `Template ${file} cannot be rendered: ${message}.`, { field: "template" });
  return new Problem("missing_variable", `data.${missing} is required by template ${file}.`, {
    field: `data.${missing}`,
  });
}

function renderPart(library: Library, variant: Variant, part: Part, request: RenderRequest): string | undefined {
  const source = variant.sources[part];
  if (source === undefined) return undefined;
  const { html, plain, compiled } = enginesOf(library);
  const engine = part === "html" ? html : plain;
  const file = `${request.template}/${variant.locale}.${part}.liquid`;
  // Dates follow the language of the text: the reader's own region only where the template is in their language.
  const sameLanguage = request.locale?.toLowerCase().startsWith(variant.locale.toLowerCase());
  const globals = { locale: sameLanguage ? request.locale : variant.locale, timeZone: request.timeZone ?? "UTC" };
  try {
    if (!compiled.has(file)) compiled.set(file, engine.parse(source));
    // A copy, because `increment` writes into the scope.
    return engine.renderSync(compiled.get(file) ?? [], { ...request.data }, { globals }).trim();
  } catch (error) {
    throw explain(error, file);
  }
}

export function renderTemplate(library: Library, request: RenderRequest): Rendered {
  const refuse = (message: string): Problem => new Problem("invalid_template", message, { field: "template" });
  const template = library.templates.get(request.template);
  const variant = template && pickVariant(template, request.locale);
  if (!variant)
    throw refuse(
      `There is no template "${request.template}". ${didYouMean(request.template, [...library.templates.keys()])}`,
    );
  const subject = renderPart(library, variant, "subject", request);
  const html = renderPart(library, variant, "html", request);
  const text = renderPart(library, variant, "text", request) ?? (html && convert(html));
  if (!subject || !text)
    throw refuse(`Template ${template.name}/${variant.locale} needs a subject, and an html or a text part.`);
  return { subject, html, text, locale: variant.locale, version: variant.version };
}
