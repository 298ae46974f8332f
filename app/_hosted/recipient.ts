import { type Brand, brandOf } from "@/lib/intake/templates/brand";
import { templateLibrary } from "@/lib/intake/templates/library";
import { type PageWords, pageWords, type Wording, wordingFor } from "@/lib/intake/templates/page-words";
import { forApp } from "@/lib/ledger/apps";
import type { Context } from "@/lib/ledger/context";
import { DEFAULT_APP } from "@/lib/policy/apps";

/** Whom a page is for: the brand that wrote to them, and the words of their language. */
export interface Recipient extends Wording {
  brand: Brand | undefined;
}

const warnedOf = new WeakSet<PageWords>();

export function recipientOf(ctx: Context, app: string, locale: string | undefined): Recipient {
  const { settings, log } = forApp(ctx, app);
  const words = pageWords(templateLibrary(settings));
  if (words.faults.length > 0 && !warnedOf.has(words))
    log.warn({ faults: words.faults }, "some words of the recipient's pages were left out");
  warnedOf.add(words);
  return { ...wordingFor(words, locale), brand: brandOf(settings) };
}

/** With no record to go by, the browser's first language is the best guess. */
export const strangerOf = (ctx: Context, request?: Request): Recipient =>
  recipientOf(ctx, DEFAULT_APP, /^[a-z\d-]{2,35}/i.exec(request?.headers.get("accept-language") ?? "")?.[0]);
