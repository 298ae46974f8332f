import { unescape as unescapeUrl } from "node:querystring";
import sanitize from "sanitize-html";
import type { Mail } from "@/lib/providers/provider";

const TAGS = [
  ...sanitize.defaults.allowedTags,
  ..."html head body style img center font big tt strike del ins".split(" "),
];

const LAYOUT =
  `style class id lang dir title role hidden align valign width height bgcolor background color face size colspan
  rowspan span cellpadding cellspacing border hspace vspace nowrap start type text link media`.split(/\s+/);

/** A small image can be named many times, and each time is written out. */
const MOST_INLINE_CHARACTERS = 40_000_000;

/** The frame's policy stops scripts and requests. This also takes out what no policy covers, such as a `preconnect`. */
function inert(html: string): string {
  return sanitize(html, {
    allowedTags: TAGS,
    allowVulnerableTags: true,
    nonTextTags: ["script", "textarea", "option", "title", "iframe", "svg", "xml"],
    allowedAttributes: { "*": LAYOUT, a: ["href", "target", "rel"], img: ["src", "srcset", "alt"] },
    allowedSchemes: ["http", "https", "mailto", "tel"],
    allowedSchemesByTag: { img: ["http", "https", "data", "cid"] },
    allowedSchemesAppliedToAttributes: ["href", "src"],
    parseStyleAttributes: false,
    transformTags: {
      // A link with no scheme led nowhere for the recipient, and here would lead to a page of ours.
      a: (tagName, { href = "", ...attribs }) => ({
        tagName,
        attribs: { ...attribs, ...(URL.canParse(href) && { href }), target: "_blank", rel: "noreferrer" },
      }),
    },
  });
}

function withInlineImages(html: string, { attachments = [] }: Mail): string {
  const images = new Map(attachments.map(({ contentId, content }) => [contentId, content]));
  let room = MOST_INLINE_CHARACTERS;
  return html.replace(/(?<=["'(]|&quot;)cid:(.{1,998}?)(?=["')]|&quot;)/gi, (reference, id: string) => {
    const content = images.get(id) ?? images.get(unescapeUrl(id));
    if (!content || content.length > room) return reference;
    room -= content.length;
    // A browser knows an image by its first bytes, and senders often give the wrong type.
    return `data:image/png;base64,${content.replace(/[^\w+/=]/g, "")}`;
  });
}

/** A mail's HTML as a document for a frame, with its inline images in it. */
export const framedHtml = (mail: Mail): string => `<!doctype html>${withInlineImages(inert(mail.html ?? ""), mail)}`;

/** Where a mail's links lead: those of its HTML in order, and then any others in its text. */
export function linksIn({ html = "", text = "" }: Mail): string[] {
  const links: string[] = [];
  sanitize(html, { onOpenTag: (tag, { href }) => tag === "a" && href && links.push(href) });
  return [...new Set([...links, ...(text.match(/https?:\/\/[^\s<>"]*[^\s<>".,;:!?)\]]/g) ?? [])])];
}
