import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folderForTest } from "@/test/support/processes";
import { templateLibrary } from "./library";
import { renderTemplate } from "./render";

function libraryOf(files) {
  const templates = folderForTest();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(templates, name)), { recursive: true });
    writeFileSync(path.join(templates, name), text);
  }
  return templateLibrary({ templates });
}

const note = (locale) => ({ [`note/${locale}.subject.liquid`]: locale, [`note/${locale}.text.liquid`]: "Text" });

test.each([
  ["pt-BR", "pt-BR"],
  ["PT-br", "pt-BR"],
  ["pt-PT", "pt"],
  ["fr", "en"],
  [undefined, "en"],
])("locale %s finds %s", (locale, found) => {
  const library = libraryOf({ ...note("en"), ...note("pt"), ...note("pt-BR") });
  expect(renderTemplate(library, { template: "note", locale })).toMatchObject({ subject: found, locale: found });
});

test("markup in a variable stays text, and is not escaped where it is text already", () => {
  const data = { trackingNumber: "<b>{{ 1 }}</b>", status: "a & b" };
  const { html, text, subject } = renderTemplate(libraryOf({}), { template: "shipment-status", data });
  expect(html).toContain("&lt;b&gt;{{ 1 }}&lt;/b&gt;");
  expect(html).not.toContain("<b>");
  expect(text).toContain("<b>{{ 1 }}</b>");
  expect(subject).toContain("a & b");
});

test("times are shown in the reader's zone", () => {
  const data = { trackingNumber: "1", windowStart: "2026-01-16T23:30:00Z", windowEnd: "2026-01-17T01:00:00Z" };
  const { text } = renderTemplate(libraryOf({}), {
    template: "delivery-window",
    data,
    locale: "en-GB",
    timeZone: "Europe/Berlin",
  });
  expect(text).toMatch(/Saturday,? 17 January/);
  expect(text).toMatch(/00:30 and 02:00 CET/);
});

test("a template saved with a byte-order mark and CRLF gives the same mail and version", () => {
  const render = (start, end) =>
    renderTemplate(
      libraryOf({
        "note/en.subject.liquid": `${start}Hello${end}`,
        "note/en.html.liquid": `${start}<p>One</p>${end}<p>Two</p>`,
      }),
      { template: "note" },
    );
  expect(render("\ufeff", "\r\n")).toEqual(render("", "\n"));
  expect(render("", "\n").text).toBe("One\n\nTwo");
});

test("a template cannot read files outside its folder", () => {
  const library = libraryOf({ ...note("en"), "note/en.text.liquid": '{% render "package.json" %}' });
  expect(() => renderTemplate(library, { template: "note" })).toThrow("note/en.text.liquid cannot be rendered");
});
