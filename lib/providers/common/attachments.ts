import libmime from "libmime";
import type { Attachment, Mail, Provider } from "../provider";

/** The extensions that SES's guide lists as unsupported. Resend lists the same, but for the first. */
export const PROGRAMS =
  `ade adp app asp bas bat cer chm cmd com cpl crt csh der exe fxp gadget hlp hta inf ins isp its js jse ksh lib lnk mad
  maf mag mam maq mar mas mat mau mav maw mda mdb mde mdt mdw mdz msc msh msh1 msh2 mshxml msh1xml msh2xml msi msp mst ops
  pcd pif plg prf prg reg scf scr sct shb shs sys ps1 ps1xml ps2 ps2xml psc1 psc2 tmp url vb vbe vbs vps vsmacros vss vst
  vsw vxd ws wsc wsf wsh xnk`.split(/\s+/);

export const extensionOf = ({ filename }: Attachment): string => /\.([^.]+)$/.exec(filename)?.[1]?.toLowerCase() ?? "";

export const mediaTypeOf = (contentType = ""): string => contentType.replace(/\s*;.*/, "").toLowerCase();

/** A media type with only these of its parameters. */
export function typeWith(contentType: string, kept: readonly string[]): string {
  const { value, params } = libmime.parseHeaderValue(contentType);
  const entries = Object.entries(params).filter(([name]) => kept.includes(name));
  return libmime.buildHeaderValue({ value, params: Object.fromEntries(entries) });
}

export function refusalOfExtensions(
  vendor: string,
  { attachments = [] }: Mail,
  forbidden: readonly string[],
): ReturnType<Provider["refuses"]> {
  const extension = attachments.map(extensionOf).find((one) => forbidden.includes(one));
  return extension
    ? { field: "attachments", message: `${vendor} does not send .${extension} files. Send a link to it.` }
    : null;
}

export function refusalOfLongIds(
  vendor: string,
  { attachments = [] }: Mail,
  most: number,
): ReturnType<Provider["refuses"]> {
  return attachments.some(({ contentId = "" }) => contentId.length > most)
    ? { field: "attachments", message: `${vendor} takes a contentId of at most ${most} characters.` }
    : null;
}
