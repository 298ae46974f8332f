import { refusalOfLongIds, refusalOfPrograms } from "../common/attachments";
import type { Mail, Provider } from "../provider";

export const PRINTABLE = /^[ -~]+$/;
const MOST_HEADERS = 15;
/** SES writes these itself. Intake has refused the others that it reserves. */
const RESERVED_HEADER = /^(date|message-id)$/i;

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
  const message = headerFault(Object.entries(mail.headers ?? {}));
  return message
    ? { field: "headers", message }
    : (refusalOfPrograms("SES", mail) ?? refusalOfLongIds("SES", mail, 78));
}
