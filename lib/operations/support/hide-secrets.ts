import sanitize from "sanitize-html";
import { z } from "zod";
import { redact } from "@/lib/base/redact";
import type { Mail } from "@/lib/providers/provider";

export const mailView = z.object({
  from: z.string(),
  subject: z.string(),
  html: z.string().nullable(),
  text: z.string().nullable(),
});
export type MailView = z.output<typeof mailView>;

const HIDDEN = "••••••";
/** Anything with a scheme, or a host followed by a path or a query. */
const LINK = /\b[a-z][a-z\d+.-]{1,30}:\/\/\S+|\b[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}[/?#]\S+/gi;
const WORD = /[\p{L}\p{N}_-]{4,}/gu;
const SPACED_DIGITS = /\p{Nd}(?:[\s.·–-]{0,3}\p{Nd}){3,}/gu;
/** Groups of capitals and digits, as in `K7Q M9X`. */
const GROUPED = /\b[A-Z\d]{3,5}(?:[\s.·–-]{1,3}[A-Z\d]{3,5}){1,8}\b/g;

/** A word with a digit in it, a run of capitals, or a word longer than any that a person would write. */
const looksLikeCode = (word: string): boolean => /\d|^[A-Z_-]{6,}$|^[\w-]{24,}$/.test(word);

// We cannot know what an app's own mail holds, so this errs towards hiding an order number rather than showing a code.
function hideInText(text: string, secrets: readonly string[]): string {
  const unlinked = redact(text.replace(LINK, "[link hidden]"), secrets);
  return unlinked
    .replace(GROUPED, HIDDEN)
    .replace(WORD, (word) => (looksLikeCode(word) ? HIDDEN : word))
    .replace(SPACED_DIGITS, HIDDEN);
}

const LAYOUT_ATTRIBUTES = [
  "style",
  "align",
  "valign",
  "width",
  "height",
  "bgcolor",
  "colspan",
  "rowspan",
  "cellpadding",
  "cellspacing",
  "border",
  "role",
  "dir",
];

const PLACEHOLDER = "display:inline-block;padding:8px;border:1px dashed gray;color:gray";

/** Keeps text and layout. Every attribute that can hold an address goes, and so do images, which may be QR codes. */
function keepLayout(html: string): string {
  return sanitize(html, {
    allowedTags: [...sanitize.defaults.allowedTags.filter((tag) => tag !== "wbr"), "center", "font", "body"],
    nonTextTags: ["script", "style", "textarea", "option", "title"],
    allowedAttributes: { "*": LAYOUT_ATTRIBUTES },
    parseStyleAttributes: false,
    transformTags: {
      img: (tagName, { src = "" }): sanitize.Tag =>
        /^\s*(cid|data):/i.test(src)
          ? { tagName: "span", attribs: { style: PLACEHOLDER }, text: "[inline image hidden]" }
          : { tagName, attribs: {} },
      "*": (tagName, { style = "", ...attribs }) => {
        const declarations = style.split(";").filter((declaration) => !/url|image|[/\\]/i.test(declaration));
        return { tagName, attribs: { ...attribs, style: declarations.join(";") } };
      },
    },
  });
}

const decode = (text: string): string => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
const encode = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** The parser cuts text at every entity, and so a link at its `&amp;`. In its output, whole runs lie between the tags. */
function hideInHtml(html: string, secrets: readonly string[]): string {
  return keepLayout(html).replace(/(?<=^|>)[^<]+/g, (run) =>
    // A code may be set one character to a cell, where no pattern would see it whole.
    /^\s*[A-Z\d]{1,3}\s*$/.test(run) ? "•" : encode(hideInText(decode(run), secrets)),
  );
}

/** A mail as an operator may see it: with no link, code or address that could take over an account. */
export function hideSecrets({ from, subject, html, text }: Mail, secrets: readonly string[] = []): MailView {
  return {
    from,
    subject: hideInText(subject, secrets),
    html: html ? hideInHtml(html, secrets) : null,
    text: text ? hideInText(text, secrets) : null,
  };
}
