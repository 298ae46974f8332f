import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { iso } from "@/lib/base/clock";
import { isProblem } from "@/lib/base/errors";
import type { Settings } from "@/lib/settings/settings";
import { type Library, type Template, templateLibrary, type Variant } from "./library";
import { type Rendered, renderTemplate } from "./render";

export const checkedTemplateView = z
  .object({
    name: z.string(),
    linkLifetimeSeconds: z.number().nullable().describe("Null unless it carries a verification link."),
    problems: z.array(z.string()),
    variants: z.array(
      z.object({
        locale: z.string(),
        version: z.string(),
        sample: z
          .object({ subject: z.string(), html: z.string().nullable(), text: z.string().nullable() })
          .nullable()
          .describe("Null if it cannot be rendered."),
      }),
    ),
  })
  .meta({ id: "Template" });
export type CheckedTemplate = z.output<typeof checkedTemplateView>;

type Data = Record<string, unknown>;

/** Stands in for the sample's own link, so that a template which spells out that link does not pass. */
const SAMPLE_LINK = "https://app.example.com/verify/sample-token";

/** The template's sample data, or what is wrong with it. */
function readSample({ name, folder }: Template): Data | string {
  const file = path.join(folder, "sample.json");
  if (!existsSync(file)) return {};
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(new TextDecoder().decode(readFileSync(file))));
  } catch (error) {
    return `${name}/sample.json must be one JSON object${error instanceof SyntaxError ? `: ${error.message}` : ""}.`;
  }
}

function* faultsOf(
  name: string,
  { locale, sources }: Variant,
  { html, text }: Rendered,
  link: string | null,
): Generator<string> {
  const file = (part: string): string => `${name}/${locale}.${part}.liquid`;
  if (sources.text === undefined)
    yield `${file("text")} is missing. Some readers and most spam filters want a text part.`;
  else if (link && !text?.includes(link))
    yield `${file("text")} does not show {{ link }}, so its reader cannot verify.`;
  if (html === undefined) return;
  const targets = [...html.matchAll(/\bhref\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*))/gi)].map((match) =>
    match.slice(1).join("").trim(),
  );
  if (link && !targets.includes(link))
    yield `${file("html")} has no <a href="{{ link }}">, so its reader cannot verify.`;
  else if (targets.some((target) => !/^([a-z][a-z\d+.-]*:|#.)/i.test(target)))
    yield `${file("html")} has a link that is empty or not a full address.`;
}

function checkTemplate(library: Library, template: Template, linkLifetime: number, now: number): CheckedTemplate {
  const { name } = template;
  const sample = readSample(template);
  const problems = typeof sample === "string" ? [sample] : [];
  const given = typeof sample === "string" ? {} : sample;
  const verifies = name.startsWith("verification") || "linkExpiresAt" in given;
  const data = verifies ? { ...given, link: SAMPLE_LINK, linkExpiresAt: iso(now + linkLifetime) } : given;
  if (template.variants.size === 0)
    problems.push(`${name} has no files named <locale>.<subject, html or text>.liquid.`);

  const variants = [...template.variants.values()].map((variant) => {
    const { locale, version } = variant;
    try {
      const rendered = renderTemplate(library, { template: name, locale, data });
      problems.push(...faultsOf(name, variant, rendered, verifies ? SAMPLE_LINK : null));
      return {
        locale,
        version,
        sample: { subject: rendered.subject, html: rendered.html ?? null, text: rendered.text ?? null },
      };
    } catch (error) {
      if (!isProblem(error)) throw error;
      problems.push(
        error.code === "missing_variable"
          ? `${error.message} Add it to ${name}/sample.json, or correct the name.`
          : error.message,
      );
      return { locale, version, sample: null };
    }
  });
  return { name, linkLifetimeSeconds: verifies ? linkLifetime / 1000 : null, problems, variants };
}

/** Renders every template in every locale with its sample data, as it is on disk now. */
export function checkTemplates(settings: Settings, now: number): CheckedTemplate[] {
  const library = templateLibrary(settings, { fresh: true });
  return [...library.templates.values()].map((template) =>
    checkTemplate(library, template, settings.verification.linkLifetime, now),
  );
}
