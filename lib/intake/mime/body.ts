import { escapeUTF8 } from "entities";
import libmime from "libmime";
import { extension } from "mime-types";
import type { Attachment, Mail } from "@/lib/providers/provider";
import { bareId, linksTo, withUsableIds } from "./inline-ids";
import { bytesOf, type Part, UNKNOWN_TYPE } from "./parts";
import { cannotKeep, checkCharsets, checkDecoded, decodeText, unfold } from "./text";

/** One stretch of the body, in the forms that it came in. */
type Section = Pick<Mail, "text" | "html">;

const SEALED = /^(multipart\/(signed|encrypted)|application\/(x-)?pkcs7-mime)$/;
const CALENDAR = /^(text\/calendar|application\/ics)$/;
/** The other parameters of a type repeat the file's name, or tell of the disk that it came from. */
const HOW_TO_READ = ["charset", "method", "component", "format", "delsp", "header", "codecs", "variant", "version"];

function headerOf({ headers }: Part, name: string): string {
  const found = headers.find(({ key }) => key === name);
  return found ? unfold(found.line, `A part's ${name}`) : "";
}

const isBody = ({ type, node }: Part): boolean =>
  (type === "text/plain" || type === "text/html") && node.disposition !== "attachment" && !node.filename;

async function sectionOf(part: Part): Promise<Section> {
  const { node, type } = part;
  const decoded = await decodeText(await bytesOf(part), node.charset || "", `The ${type} part`);
  const text = decoded.replaceAll("\r\n", "\n");
  if (type === "text/html") return { html: text };
  return { text: node.flowed ? libmime.decodeFlowed(text, node.delSp) : text };
}

/** Parts that a reader would show one after another become one. If any is HTML, the HTML shows them all. */
function inSequence(all: readonly Section[]): Section {
  const sections = all.filter(({ text, html }) => text || html);
  const asHtml = ({ text = "", html }: Section): string =>
    html || `<div style="white-space: pre-wrap">${escapeUTF8(text)}</div>`;
  return {
    text: sections.flatMap(({ text }) => text || []).join("\n") || undefined,
    html: sections.some(({ html }) => html) ? sections.map(asHtml).join("\n") : undefined,
  };
}

/** Gives the body under a part, and adds the rest to `files`. */
async function walk(part: Part, files: Part[]): Promise<Section> {
  const { type, node, children } = part;
  if (SEALED.test(type))
    throw cannotKeep(`The mail is signed or encrypted (${type}), and would not stay so. Send it without.`);
  if (isBody(part)) return sectionOf(part);
  if (!node.multipart) {
    files.push(part);
    return {};
  }
  if (!["mixed", "alternative", "related"].includes(node.multipart))
    throw cannotKeep(`A ${type} part cannot be passed on. Use multipart/mixed, alternative or related.`);
  if (children.length === 0) throw cannotKeep(`A ${type} part has no parts under its boundary.`);

  const sections: Section[] = [];
  for (const child of children) {
    const isLeaf = !child.node.multipart;
    const isFile = child.node.filename || child.node.disposition === "attachment" || headerOf(child, "content-id");
    if (node.multipart === "alternative" && isLeaf && !isBody(child) && !isFile && !CALENDAR.test(child.type))
      throw cannotKeep(`An alternative of type ${child.type} cannot be passed on. Only text, HTML and a calendar can.`);
    if (
      node.multipart === "related" &&
      child !== children[0] &&
      headerOf(child, "content-location") &&
      !headerOf(child, "content-id")
    )
      throw cannotKeep("A part that is found by Content-Location cannot be passed on. Give it a Content-ID.");
    sections.push(await walk(child, files));
  }
  if (node.multipart !== "alternative") return inSequence(sections);
  const only = (form: keyof Section): string | undefined => {
    const [first, second] = new Set(sections.flatMap((section) => section[form] || []));
    if (second) throw cannotKeep(`The mail has two ${form} alternatives, and only one can be passed on.`);
    return first;
  };
  return { text: only("text"), html: only("html") };
}

function nameFor(type: string, index: number): string {
  if (CALENDAR.test(type)) return "invite.ics";
  // The library's name for unknown bytes is .bin, which providers take for a program.
  return `attachment-${index + 1}.${(type !== UNKNOWN_TYPE && extension(type)) || "dat"}`;
}

/** Its bytes stay as they are, so its type keeps the charset, and a calendar's its method. */
async function attachmentOf(part: Part, index: number, html: string): Promise<Attachment> {
  const { type, node } = part;
  const [written, disposition] = [headerOf(part, "content-type"), headerOf(part, "content-disposition")];
  checkCharsets(`${written} ${disposition}`, "A file's name");
  const params = Object.entries(libmime.parseHeaderValue(written).params).filter(([name]) =>
    HOW_TO_READ.includes(name),
  );
  const id = bareId(headerOf(part, "content-id"));
  // Some clients give every attachment an id.
  const isInline = id !== "" && (node.disposition !== "attachment" || linksTo(id).some((link) => html.includes(link)));
  return {
    filename: checkDecoded(node.filename || nameFor(type, index), `${written} ${disposition}`, "A file's name"),
    content: (await bytesOf(part)).toString("base64"),
    contentType: libmime.buildHeaderValue({ value: type, params: Object.fromEntries(params) }),
    contentId: isInline ? id : undefined,
  };
}

export async function readBody(root: Part): Promise<Pick<Mail, "text" | "html" | "attachments">> {
  const files: Part[] = [];
  const { text, html } = await walk(root, files);
  const attachments = await Promise.all(files.map((file, index) => attachmentOf(file, index, html ?? "")));
  // Most providers insist on a body, and in SMTP an empty line is as good as none.
  return { text: text || (html ? undefined : "\n"), ...withUsableIds(html || undefined, attachments) };
}
