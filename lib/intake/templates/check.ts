import { z } from "zod";
import { isProblem } from "@/lib/base/errors";
import { NOT_UTF8 } from "@/lib/base/read-text";
import type { Settings } from "@/lib/settings/settings";
import { brandOf } from "./brand";
import { htmlToText } from "./html-to-text";
import { type Library, type Template, templateLibrary, type Variant } from "./library";
import { hasPicture, type Rendered, renderTemplate } from "./render";
import {
  readSample,
  SAMPLE_LINK,
  sampleLink,
  sampleShape,
  verifies,
  verifiesByCode,
  withSampleUnsubscribe,
} from "./sample";

export const checkedTemplateView = z
  .object({
    name: z.string(),
    linkLifetimeSeconds: z.number().nullable().describe("Null unless it carries a verification link."),
    sampleData: sampleShape.describe("What the samples were rendered with."),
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

function* faultsOf(
  name: string,
  { stem, sources }: Variant,
  { subject, html, text }: Rendered,
  { link, code }: { link: string | null; code: string | null },
): Generator<string> {
  const file = (part: string): string => `${name}/${stem}.${part}.liquid`;
  for (const [part, shown] of Object.entries({ subject, html, text })) {
    if (shown?.includes(NOT_UTF8)) yield `${file(part)}, or a file that it uses, is not UTF-8. Save it as UTF-8.`;
  }
  for (const [part, shown] of Object.entries({ html, text })) {
    if (code && shown && !shown.includes(code) && !shown.includes(SAMPLE_LINK))
      yield `${file(part)} does not show {{ code }}, so its reader cannot verify.`;
  }
  if (sources.text === undefined)
    yield `${file("text")} is missing. Some readers and most spam filters want a text part.`;
  else if (link && !text?.includes(link))
    yield `${file("text")} does not show {{ link }}, so its reader cannot verify.`;
  if (html === undefined) return;
  if (!htmlToText(html) && !hasPicture(html))
    yield `${file("html")} shows nothing. Check that the names of its blocks are those of its layout.`;
  const targets = [...html.matchAll(/\bhref\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*))/gi)].map((match) =>
    match.slice(1).join("").trim(),
  );
  if (link && !targets.includes(link))
    yield `${file("html")} has no <a href="{{ link }}">, so its reader cannot verify.`;
  else if (targets.some((target) => !/^([a-z][a-z\d+.-]*:|#.)/i.test(target)))
    yield `${file("html")} has a link that is empty or not a full address.`;
}

function checkTemplate(library: Library, template: Template, settings: Settings, now: number): CheckedTemplate {
  const { linkLifetime } = settings.verification;
  const { name } = template;
  const sample = readSample(template);
  const problems = typeof sample === "string" ? [sample] : [];
  const given = typeof sample === "string" ? {} : sample;
  const code = verifiesByCode(name, given) ? String(given.code) : null;
  const hasLink = verifies(name, given) && code === null;
  const data = verifies(name, given) ? { ...given, ...sampleLink(now + linkLifetime) } : given;
  if (template.variants.size === 0)
    problems.push(`${name} has no files named <locale>.<subject, html or text>.liquid.`);

  const variants = [...template.variants.values()].map((variant) => {
    const { locale, version } = variant;
    try {
      const rendered = renderTemplate(library, {
        template: name,
        locale,
        data: withSampleUnsubscribe(variant, data),
        brand: brandOf(settings),
      });
      problems.push(...faultsOf(name, variant, rendered, { link: hasLink ? SAMPLE_LINK : null, code }));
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
  return { name, linkLifetimeSeconds: hasLink ? linkLifetime / 1000 : null, sampleData: data, problems, variants };
}

/** Renders every template in every locale with its sample data, as it is on disk now. */
export function checkTemplates(settings: Settings, now: number): CheckedTemplate[] {
  const library = templateLibrary(settings, { fresh: true });
  return [...library.templates.values()].map((template) => checkTemplate(library, template, settings, now));
}
