import { PROGRAMS, refusalOfExtensions, refusalOfLongIds } from "../common/attachments";
import type { Mail, Provider } from "../provider";

export const PRINTABLE = /^[ -~]+$/;
const MOST_HEADERS = 15;
/** SES writes the first two itself, and a `Sender` that is not verified there would pass for a fault of the `From`. */
const RESERVED_HEADER = /^(date|message-id|sender)$/i;

/** SES refuses most standard headers if they are repeated, so their values become one list. */
export const sesHeaders = ({ headers = {} }: Mail): [name: string, value: string][] =>
  Object.entries(headers).flatMap(([name, given]) => {
    const values = [given].flat();
    return (/^x-/i.test(name) ? values : [values.join(", ")]).map((value): [string, string] => [name, value]);
  });

function headerFault(headers: [name: string, value: string][]): string | null {
  if (headers.length > MOST_HEADERS)
    return `SES takes at most ${MOST_HEADERS} headers, the two for unsubscribing included, and this has ${headers.length}.`;
  const [reserved] = headers.find(([name]) => RESERVED_HEADER.test(name)) ?? [];
  if (reserved) return `SES does not let a sender set "${reserved}". Leave it out.`;
  const [unfit] =
    headers.find(([name, value]) => !PRINTABLE.test(value) || name.length > 126 || name.length + value.length > 996) ??
    [];
  const rule = "printable ASCII, at most 126 characters of name and 996 with its value";
  return unfit ? `SES cannot carry "${unfit}". A header must be ${rule}.` : null;
}

export function sesRefusal(mail: Mail): ReturnType<Provider["refuses"]> {
  const message = headerFault(sesHeaders(mail));
  return message
    ? { field: "headers", message }
    : (refusalOfExtensions("SES", mail, PROGRAMS) ?? refusalOfLongIds("SES", mail, 78));
}
