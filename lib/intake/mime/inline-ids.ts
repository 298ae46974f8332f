import { hash } from "node:crypto";
import { escapeAttribute } from "entities";
import { readWords } from "./text";

export const USABLE_ID = /^[!#-;=?-~]{1,250}$/;

/** Without its brackets, or a comment after them. */
export const bareId = (written: string): string =>
  readWords(written)
    .trim()
    .replace(/^<+|>+( *\(.*\))?$/g, "");

/** The ways in which HTML may point at a part. */
export function linksTo(id: string): string[] {
  const text = Buffer.from(id).toString();
  return [text, escapeAttribute(text), encodeURI(text), encodeURIComponent(text)].map((form) => `cid:${form}`);
}

/** PHP's mailers take any text for an id, often a file's name. Such a part gets another, and the HTML follows. */
export function withUsableIds<File extends { contentId?: string }>(
  html: string | undefined,
  files: readonly File[],
): { html: string | undefined; attachments: File[] } {
  const unusable = files.flatMap(({ contentId }) => (contentId && !USABLE_ID.test(contentId) ? contentId : []));
  // The longest first, since one id may begin with another.
  const renamed = new Map(
    unusable.sort((a, b) => b.length - a.length).map((id) => [id, `part-${hash("sha256", id).slice(0, 16)}`]),
  );
  let linked = html;
  for (const [old, id] of renamed) for (const link of linksTo(old)) linked = linked?.replaceAll(link, `cid:${id}`);
  const attachments = files.map((file) => ({
    ...file,
    contentId: renamed.get(file.contentId ?? "") ?? file.contentId,
  }));
  return { html: linked, attachments };
}
