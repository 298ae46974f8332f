import type { Library } from "./library";
import { DEFAULT_LOCALE, matchLocale } from "./locales";
import { PLACEHOLDER, readPageFile, type Texts } from "./page-files";

/** The words of the recipient's pages, from every `pages.<locale>.yaml`. */
export interface PageWords {
  /** By locale in lower case. A later folder's text replaces an earlier one's. */
  languages: Map<string, { locale: string; texts: Texts }>;
  /** What was left out for being wrong. */
  faults: string[];
}

/** The pages' words for one reader. */
export interface Wording {
  locale: string;
  say(key: string, values?: Record<string, string>): string;
  /** A stream's label in this language, if a file gives one. */
  labelOf(stream: string): string | undefined;
}

const wordsByLibrary = new WeakMap<Library, PageWords>();

function readWords({ pageFiles }: Library): PageWords {
  const words: PageWords = { languages: new Map(), faults: [] };
  const english = pageFiles.find(({ locale }) => locale === DEFAULT_LOCALE);
  const builtIn = english && readPageFile(english).texts;
  for (const file of pageFiles) {
    const { texts, faults } = readPageFile(file, builtIn);
    const tag = file.locale.toLowerCase();
    const under = words.languages.get(tag)?.texts ?? [];
    if (texts.size > 0) words.languages.set(tag, { locale: file.locale, texts: new Map([...under, ...texts]) });
    words.faults.push(...faults);
  }
  return words;
}

export function pageWords(library: Library): PageWords {
  const words = wordsByLibrary.get(library) ?? readWords(library);
  wordsByLibrary.set(library, words);
  return words;
}

/** `de-AT` says only where it differs from `de`. */
function textIn(words: PageWords, locale: string, key: string): string | undefined {
  const text = words.languages.get(locale.toLowerCase())?.texts.get(key);
  const wider = locale.replace(/-[^-]*$/, "");
  return text ?? (wider === locale ? undefined : textIn(words, wider, key));
}

const localesOf = ({ languages }: PageWords): string[] => [...languages.values()].map(({ locale }) => locale);

export function wordingFor(words: PageWords, wanted = DEFAULT_LOCALE): Wording {
  const locale = matchLocale(wanted, localesOf(words)) ?? DEFAULT_LOCALE;
  return {
    locale,
    say(key, values = {}) {
      const text = textIn(words, locale, key) ?? textIn(words, DEFAULT_LOCALE, key);
      if (text === undefined) throw new Error(`pages.${DEFAULT_LOCALE}.yaml has no ${key}.`);
      return text.replace(PLACEHOLDER, (_, name: string) => values[name] ?? "");
    },
    labelOf: (stream) => textIn(words, locale, `labels.${stream}`),
  };
}

/** The files' faults, and the languages that would show English in places. */
export function checkPageWords(library: Library): { locales: string[]; problems: string[] } {
  const words = pageWords(library);
  const keys = [...(words.languages.get(DEFAULT_LOCALE)?.texts.keys() ?? [])].filter((key) => !/^labels\./.test(key));
  const locales = localesOf(words);
  const gaps = locales.flatMap((locale) => {
    const missing = keys.filter((key) => textIn(words, locale, key) === undefined);
    return missing.length > 0 ? `pages.${locale}.yaml lacks these, which show in English: ${missing.join(", ")}.` : [];
  });
  return { locales, problems: [...words.faults, ...gaps] };
}
