import { extensions, types } from "mime-types";
import { extensionOf, mediaTypeOf, PROGRAMS, refusalOfExtensions, refusalOfLongIds } from "../common/attachments";
import type { Attachment, Mail, Provider } from "../provider";

const FORBIDDEN = PROGRAMS.filter((extension) => extension !== "ade");

/** "Some bytes" says less than the file's name, from which Resend takes the type when none is given. */
export const statedType = ({ contentType }: Attachment): string | undefined =>
  mediaTypeOf(contentType) === "application/octet-stream" ? undefined : contentType;

/** Only where both are known: what Resend makes of a rare type or extension cannot be told. */
function isMismatched(file: Attachment): boolean {
  const [fitting, extension] = [extensions[mediaTypeOf(statedType(file))], extensionOf(file)];
  return fitting !== undefined && extension in types && !fitting.includes(extension);
}

/** Resend accepts a mail whose attachment's type does not fit its name, and then drops it with no event. */
export function refusalOfAttachments(mail: Mail): ReturnType<Provider["refuses"]> {
  const file = mail.attachments?.find(isMismatched);
  if (!file) return refusalOfExtensions("Resend", mail, FORBIDDEN) ?? refusalOfLongIds("Resend", mail, 127);
  const what = `a .${extensionOf(file)} file of type ${mediaTypeOf(file.contentType)}`;
  return {
    field: "attachments",
    message: `Resend drops a mail with ${what}. Make filename and contentType agree, or leave contentType out.`,
  };
}
