import { expect, test } from "vitest";
import { htmlToText } from "./html-to-text";

const LINK = `https://app.example.com/verify?token=${"aB3".repeat(40)}&next=%2Fhome`;
const HREF = LINK.replace("&", "&amp;");
const FILLER = "\u00a0\u200c\u200b\u200d\u200e\u200f\ufeff".repeat(20);
const layout = (content) => `<table role="presentation"><tbody><tr><td>${content}</td></tr></tbody></table>`;

test.each([
  ["<table><tr><th>Qty</th><td>2</td></tr><tr><td>15</td><td></td><td>40.00</td></tr></table>", "Qty | 2\n15 | 40.00"],
  [
    layout(`<table><tr><td><p>Total</p></td><td><div>1&nbsp;240,00 €</div></td></tr></table>`),
    "Total | 1\u00a0240,00 €",
  ],
  [`<table><tr><td><p>One</p><p>Two</p></td><td>${layout("Three")}</td></tr></table>`, "One\n\nTwo\n\nThree"],
  ["<pre><code>abc\u00a0\u200d\u200bDEF</code></pre>", "abc DEF"],
  ["<h1>aB3xYz</h1><h4>Grüße</h4>", "aB3xYz\n\nGrüße"],
  [`<p>${"word ".repeat(15)}123 456 789</p>`, `${"word ".repeat(15)}123 456 789`],
  [`<a href="${HREF}"><span>Confirm</span></a><p><a href="${HREF}">${HREF}</a></p>`, `Confirm [${LINK}]\n\n${LINK}`],
  [
    '<a href="https://example.com"><img alt="Shop" src="https://example.com/logo.png"></a><img src="p.gif">',
    "Shop [https://example.com]",
  ],
  [`<div style="display:none;overflow:hidden">Preview<div>${FILLER}</div></div>${layout("Hello")}`, "Hello"],
  ['<table style="DISPLAY: none !important"><tr><td>Preview</td></tr></table><p hidden>x</p>Hello', "Hello"],
  [
    '<span style="overflow: hidden; max-height:0px">Preview</span><div style="font-size:0px"><p>Hello</p></div>',
    "Hello",
  ],
  [`<title>Subject</title><p>Hello${"&zwnj;&nbsp;".repeat(9)}</p>`, "Hello"],
  ["<p>می\u200cخواهم 👨\u200d👩\u200d👧</p>", "می\u200cخواهم 👨\u200d👩\u200d👧"],
])("%s", (html, text) => expect(htmlToText(html)).toBe(text));
