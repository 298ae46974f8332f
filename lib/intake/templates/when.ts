const STYLES: Record<string, Intl.DateTimeFormatOptions> = {
  date: { weekday: "long", day: "numeric", month: "long" },
  time: { hour: "2-digit", minute: "2-digit" },
  time_zone: { hour: "2-digit", minute: "2-digit", timeZoneName: "short" },
};

const MOST_FORMATS = 500;
const formats = new Map<string, Intl.DateTimeFormat>();

/** Making a format costs far more than rendering a mail. */
export function formatFor(locale: string, timeZone: string, style: string): Intl.DateTimeFormat {
  const key = `${locale} ${timeZone} ${style}`;
  if (formats.size >= MOST_FORMATS) formats.clear();
  const format = formats.get(key) ?? new Intl.DateTimeFormat(locale, { ...STYLES[style], timeZone });
  formats.set(key, format);
  return format;
}

/** The `when` filter: a time in the reader's language and zone. A bare date is the same day in every zone. */
export function when(value: unknown, style: string, locale: string, timeZone: string): string {
  if (!STYLES[style]) throw new Error(`when takes one of ${Object.keys(STYLES).join(", ")}`);
  const [text = "", clock] = /^\d{4}-\d\d-\d\d(T[\d:.]+(?:Z|[+-]\d\d:\d\d))?$/.exec(String(value)) ?? [];
  const time = Date.parse(text);
  if (Number.isNaN(time)) throw new Error("when needs a date, or a time with its offset such as 2026-01-15T09:30:00Z");
  return formatFor(locale, clock ? timeZone : "UTC", style).format(time);
}
