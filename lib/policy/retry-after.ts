const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const TIME = String.raw`(?<hour>\d\d):(?<minute>\d\d):(?<second>\d\d)`;

// RFC 9110, section 5.6.7. Date.parse would take "-5" for a date, and read asctime in the local zone.
const DATE_FORMS = [
  String.raw`^[a-z]{3}, (?<day>\d\d) (?<month>[a-z]{3}) (?<year>\d{4}) ${TIME} GMT$`,
  String.raw`^[a-z]{6,9}, (?<day>\d\d)-(?<month>[a-z]{3})-(?<year>\d\d) ${TIME} GMT$`,
  String.raw`^[a-z]{3} (?<month>[a-z]{3}) +(?<day>\d\d?) ${TIME} (?<year>\d{4})$`,
].map((form) => new RegExp(form, "i"));

/** Longer waits are read as this one, about 317 years, so that adding a wait to a time still gives a date. */
export const LONGEST_WAIT_MS = 9_999_999_999_000;

/** A two-digit year is the latest one that is at most 50 years ahead. */
function fullYear(digits: string, now: number): number {
  if (digits.length === 4) return Number(digits);
  const latest = new Date(now).getUTCFullYear() + 50;
  return latest - ((latest - Number(digits)) % 100);
}

export function parseHttpDate(value: string, now: number): number | null {
  const parts = DATE_FORMS.map((form) => form.exec(value.trim())?.groups).find(Boolean);
  if (!parts?.year || !parts.month) return null;
  const month = MONTHS.indexOf(parts.month.toLowerCase());
  const [day, hour, minute, second] = [
    Number(parts.day),
    Number(parts.hour),
    Number(parts.minute),
    Number(parts.second),
  ];
  const midnight = Date.UTC(fullYear(parts.year, now), month, day);
  if (month < 0 || new Date(midnight).getUTCDate() !== day || hour > 23 || minute > 59 || second > 60) return null;
  return midnight + ((hour * 60 + minute) * 60 + second) * 1000;
}

/**
 * The wait that a Retry-After value asks for, in milliseconds, or null if it is missing, malformed or not ahead.
 * A date is measured from the reply's own Date header, so the two clocks need not agree.
 */
export function parseRetryAfter(
  value: string | null | undefined,
  now: number,
  dateHeader?: string | null,
): number | null {
  const text = value?.trim() ?? "";
  let waitMs: number;
  if (/^(\d+(\.\d*)?|\.\d+)$/.test(text)) {
    waitMs = Math.ceil(Number(text)) * 1000;
  } else {
    const until = parseHttpDate(text, now);
    if (until === null) return null;
    waitMs = until - (parseHttpDate(dateHeader ?? "", now) ?? now);
  }
  return waitMs > 0 ? Math.min(waitMs, LONGEST_WAIT_MS) : null;
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };
const LEAD_IN = String.raw`\b(?:in|after|for|wait|another|retry)[ =:]+(?:about |at least )?`;
const SPOKEN_WAIT = new RegExp(
  String.raw`${LEAD_IN}(\d{1,6}) ?(s|m|h)(?:ec(?:ond)?s?|in(?:ute)?s?|(?:ou)?rs?)?\b|${LEAD_IN}(\d\d):(\d\d):(\d\d)\b`,
  "i",
);

/** A wait that a reply states in words, as in "try again in 300 seconds" or "come back in 00:05:00". */
export function parseSpokenWait(text: string): number | null {
  const [, count, unit = "", hours, minutes, seconds] = SPOKEN_WAIT.exec(text) ?? [];
  if (count) return Number(count) * (UNIT_MS[unit.toLowerCase()] ?? 0) || null;
  return ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000 || null;
}
