/** As much of a mail as a provider may repeat. */
export interface Quotable {
  subject: string;
  text?: string;
  html?: string;
  attachments?: readonly { filename: string }[];
}

const HIDDEN = "[hidden]";
/** Fewer words in a row are shared by chance, as "does not exist" is. */
const RUN = 4;
const SHORTEST_PART = 4;
/** A server quotes a mail from its start, and the search should cost the same for the largest. */
const SEARCHED = 100_000;

/** A reply may be JSON, where `\n` parts two words and `\u00fc` is a letter. */
const WORD_OR_BREAK = /((?:[\p{L}\p{N}]|\\u(?!00[0-7])[\da-fA-F]{4})+)|\\(?:[nrt]|u[\da-fA-F]{4})/gu;
const IN_A_WORD = /[\p{L}\p{N}]/u;
const BETWEEN_WORDS = /[^\p{L}\p{N}]+/gu;
/** Such as `482913` or `xKqmBvTr`, which is a quote by itself. */
const CODE = /^(?=.{6})(?=.*(?:\d|\p{Ll}\p{Lu}))/u;

interface Word {
  word: string;
  start: number;
  end: number;
}

const wordsIn = (reply: string): Word[] =>
  [...reply.matchAll(WORD_OR_BREAK)].flatMap(({ 1: written, index }) =>
    written
      ? {
          word: written.includes("\\") ? JSON.parse(`"${written}"`) : written,
          start: index,
          end: index + written.length,
        }
      : [],
  );

function withoutWholeParts(reply: string, parts: readonly string[]): string {
  return parts
    .filter(({ length }) => length >= SHORTEST_PART && length <= reply.length)
    .flatMap((part) => [part, JSON.stringify(part).slice(1, -1)])
    .reduce((rest, part) => rest.replaceAll(part, HIDDEN), reply);
}

function hasWord(text: string, word: string): boolean {
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length))
    if (!IN_A_WORD.test(text.charAt(at - 1) + text.charAt(at + word.length))) return true;
  return false;
}

function withoutExcerpts(reply: string, mail: string): string {
  const words = wordsIn(reply);
  const searched = new Map<string, boolean>();
  const isInMail = (word: string): boolean => {
    if (!searched.has(word)) searched.set(word, hasWord(mail, word));
    return searched.get(word) === true;
  };
  let spaced: string | undefined;
  const isQuoted = (from: number, count: number): boolean => {
    const run = words.slice(from, from + count).map(({ word }) => word);
    // Nearly every reply quotes nothing, and a search for its longest words shows so without taking the mail apart.
    if (run.length < count || !run.toSorted((a, b) => b.length - a.length).every(isInMail)) return false;
    spaced ??= ` ${mail} ${mail.replace(/<[^<>]*>/g, " ")} `.replace(BETWEEN_WORDS, " ");
    return spaced.includes(` ${run.join(" ")} `);
  };
  let [shown, copied, last] = ["", 0, -1];
  for (const [index, { word, start, end }] of words.entries()) {
    if (isQuoted(index, RUN)) last = index + RUN - 1;
    else if (CODE.test(word) && isQuoted(index, 1)) last = Math.max(last, index);
    if (index > last) continue;
    if (words[index - 1]?.end !== copied) shown += reply.slice(copied, start) + HIDDEN;
    copied = end;
  }
  return shown + reply.slice(copied);
}

/**
 * Takes what it quotes of a mail out of a provider's reply or event, which everyone can read and which outlasts the
 * content. Redact the reply first, since an address or a link that is cut is no longer recognised.
 */
export function withoutQuotes(reply: string, { subject, text, html, attachments = [] }: Quotable): string {
  const parts = [html, text, subject, ...attachments.map(({ filename }) => filename)].flatMap(
    (part) => part?.slice(0, SEARCHED).trim() ?? [],
  );
  return withoutExcerpts(withoutWholeParts(reply, parts), parts.join("\n"));
}
