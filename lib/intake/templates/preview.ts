import { z } from "zod";
import { oneLine } from "@/lib/base/address";
import { Problem } from "@/lib/base/errors";
import { contentFields } from "@/lib/intake/messages/input";
import type { Context } from "@/lib/ledger/context";
import { section } from "@/lib/settings/fields";
import { brandOf } from "./brand";
import { pickVariant, templateLibrary } from "./library";
import { noSuchTemplate, renderTemplate } from "./render";
import { sampleLink, verifies, withSampleUnsubscribe } from "./sample";

const { data, locale, timeZone } = contentFields;
export const previewInput = section({ data, locale, timeZone });

export const previewView = z
  .object({ subject: z.string(), html: z.string().nullable(), text: z.string().nullable() })
  .meta({ id: "TemplatePreview" });
export type Preview = z.output<typeof previewView>;

/** Renders a template as intake would, and stores nothing. Its links are samples, unless they are given. */
export function previewTemplate(
  { settings, clock }: Context,
  name: string,
  asked: z.output<typeof previewInput>,
): Preview {
  const library = templateLibrary(settings, { fresh: true });
  const template = library.templates.get(name);
  if (!template) throw new Problem("not_found", noSuchTemplate(library, name));
  const link = verifies(name, asked.data ?? {}) && sampleLink(clock.now() + settings.verification.linkLifetime);
  const data = withSampleUnsubscribe(pickVariant(template, asked.locale)?.variant, { ...link, ...asked.data });
  const rendered = renderTemplate(library, { ...asked, template: name, data, brand: brandOf(settings) });
  return { subject: oneLine(rendered.subject), html: rendered.html ?? null, text: rendered.text ?? null };
}
