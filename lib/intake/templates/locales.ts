import { match } from "@formatjs/intl-localematcher";

export const DEFAULT_LOCALE = "en";

/** Null for a file's name that is no language tag, such as `default`. */
function parse(tag: string): Intl.Locale | null {
  try {
    return new Intl.Locale(tag);
  } catch {
    return null;
  }
}

const NO_MATCH = "und";

/** The best of `offered` by CLDR's language matching, then any in the same language, then English, then the first. */
export function matchLocale(wanted: string, offered: readonly string[]): string | undefined {
  // Of two that fit equally well the matcher takes the first, which should be the more general.
  const tags = offered.filter(parse).sort((a, b) => a.length - b.length);
  const find = (tag: string): string | undefined => {
    const exact = offered.find((one) => one.toLowerCase() === tag.toLowerCase());
    const locale = parse(tag);
    if (exact || !locale) return exact;
    const canonical = tags.map((one) => String(parse(one)));
    const best = match([locale.baseName], canonical, NO_MATCH);
    return tags[canonical.indexOf(best)] ?? tags.find((one) => parse(one)?.language === locale.language);
  };
  return find(wanted) ?? find(DEFAULT_LOCALE) ?? offered[0];
}

/** Dates follow the language of the text: the reader's own region only where the text is in their language. */
export function formattingLocale(wanted: string | undefined, found: string): string {
  const [reader, text] = [wanted ? parse(wanted) : null, parse(found)];
  if (!text) return wanted ?? DEFAULT_LOCALE;
  const isTheirs =
    reader?.language === text.language &&
    reader.maximize().script === text.maximize().script &&
    (reader.region || !text.region);
  return isTheirs && wanted ? wanted : found;
}
