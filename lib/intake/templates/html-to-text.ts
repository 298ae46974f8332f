import { compile, type FormatCallback } from "html-to-text";

/** Marks the end of a cell's text for its row. The HTML is rid of it first. */
const END_OF_CELL = "\0";

const cell: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 1 });
  walk(element.children, builder);
  builder.closeBlock({ trailingLineBreaks: 1, blockTransform: (text) => text + END_OF_CELL });
};

/** Mail uses tables for figures and for layout alike. Cells of one line are a row of figures; others are columns. */
function joinCells(text: string): string {
  const cells = text.split(END_OF_CELL).map((each) => each.trim());
  const filled = cells.filter(Boolean);
  return filled.join(filled.some((each) => each.includes("\n")) ? "\n\n" : " | ");
}

const row: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 1 });
  walk(element.children, builder);
  builder.closeBlock({ trailingLineBreaks: 1, blockTransform: joinCells });
};

const style = (property: string, value: string): string[] =>
  [":", ": "].map((colon) => `[style*="${property}${colon}${value}"i]`);

/** A preheader is for the inbox's list, and is hidden in one of these ways. */
const UNSEEN = [
  ...["head", "title", "[hidden]", "[data-skip-in-text]"],
  ...style("display", "none"),
  ...style("visibility", "hidden"),
  ...style("max-height", "0").flatMap((flat) => style("overflow", "hidden").map((clipped) => flat + clipped)),
];
const BLOCKS = ["table", "caption", "center", "address", "figure", "figcaption", "dl", "dt", "dd"];

const convert = compile({
  // A wrapped line would split an amount or a code that holds a space.
  wordwrap: false,
  formatters: { cell, row, alt: (image, _, builder) => builder.addInline(image.attribs?.alt ?? "") },
  selectors: [
    ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
    ...BLOCKS.map((selector) => ({
      selector,
      format: "block",
      options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
    })),
    { selector: "tr", format: "row" },
    { selector: "td", format: "cell" },
    { selector: "th", format: "cell" },
    { selector: "img", format: "alt" },
    { selector: "a", options: { hideLinkHrefIfSameAsText: true } },
    ...UNSEEN.map((selector) => ({ selector, format: "skip" })),
  ],
});

/** What pads a preheader. One of these alone may belong to a word or an emoji, so only a run of them goes. */
const FILLER = /(?:(?:\u034F|[\u00AD\u200B-\u200F\u2060\uFEFF])[ \u00A0\u2007\u200A]{0,4}){3,}/g;

/** How React Email writes a space in a block of code. */
const SPACE_IN_CODE = "\u00A0\u200D\u200B";

/** The text part of a mail that has only HTML. Every link, code and figure stays as it was written. */
export const htmlToText = (html: string): string =>
  convert(html.replaceAll(END_OF_CELL, ""))
    .replaceAll(END_OF_CELL, "")
    .replace(FILLER, " ")
    .replaceAll(SPACE_IN_CODE, " ")
    .split("\n")
    .map((line) => line.trimEnd())
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
