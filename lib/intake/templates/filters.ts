import { filters, type Liquid, toValue } from "liquidjs";
import type { Brand } from "./brand";
import { when } from "./when";

export type FilterHandler = Extract<Parameters<Liquid["registerFilter"]>[1], (...given: never[]) => unknown>;
export type FilterScope = ThisParameterType<FilterHandler>;

/** What every template is given beside its data. */
export interface Reader {
  /** For dates, whose words must be in the language of the text around them. */
  locale: string;
  /** For amounts, which have no words: the message's own, even where the text falls back to another language. */
  moneyLocale: string;
  timeZone: string;
  brand?: Brand;
}

const readerOf = ({ context }: FilterScope): Reader => context.globals as Reader;

const MOST_FORMATS = 500;
const moneyFormats = new Map<string, Intl.NumberFormat>();

function money(value: unknown, currency: unknown, locale: string): string {
  if (!/^[a-z]{3}$/i.test(String(currency))) throw new Error('money needs a currency code, as in money: "EUR"');
  // Text goes in as it is, since a decimal that is sent as text may have more digits than a number holds.
  const amount = typeof value === "string" && /^-?\d{1,30}(\.\d{1,30})?$/.test(value.trim()) ? value.trim() : null;
  if (typeof value !== "number" && amount === null) throw new Error("money needs a number, such as 12.5");
  const key = `${locale} ${currency}`;
  if (moneyFormats.size >= MOST_FORMATS) moneyFormats.clear();
  const format =
    moneyFormats.get(key) ?? new Intl.NumberFormat(locale, { style: "currency", currency: String(currency) });
  moneyFormats.set(key, format);
  return format.format((amount ?? value) as number);
}

const DATE_FILTERS = ["date", "date_to_xmlschema", "date_to_rfc822", "date_to_string", "date_to_long_string"];

/** A moment is shown in the reader's zone. A date or a time that names no zone is shown as it was written. */
function zoneFor(value: unknown, timeZone: string): string | undefined {
  if (
    typeof value !== "string" ||
    /^(now|today|\d+)$|\d:\d\d.*(z|gmt|utc|[ecmp][sd]t|[+-]\d\d(:?\d\d)?)$/i.test(value.trim())
  )
    return timeZone;
  // JavaScript reads a bare ISO date in UTC, and anything else without a zone in the server's.
  return /^\d{4}-\d\d(-\d\d)?$/.test(value) ? "UTC" : undefined;
}

/** Liquid takes the zone and the language of its dates from the engine's options, and so from the server. */
function forReader(filter: FilterHandler): FilterHandler {
  return function (value, ...rest) {
    const { locale, timeZone } = readerOf(this);
    const opts = { ...this.context.opts, locale, timezoneOffset: zoneFor(toValue(value), timeZone) };
    return filter.call({ ...this, context: Object.create(this.context, { opts: { value: opts } }) }, value, ...rest);
  };
}

export function addFilters(liquid: Liquid): void {
  liquid.registerFilter("when", function (value: unknown, style = "date") {
    const { locale, timeZone } = readerOf(this);
    return when(value, style, locale, timeZone);
  });
  liquid.registerFilter("money", function (value: unknown, currency: unknown) {
    return money(value, currency, readerOf(this).moneyLocale);
  });
  for (const name of DATE_FILTERS) liquid.registerFilter(name, forReader(filters[name] as FilterHandler));
}
