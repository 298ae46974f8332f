import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderForTest } from "@/test/support/processes";
import { templateLibrary } from "./library";
import { renderTemplate } from "./render";

const DANGLING = Symbol("a link to no file");

function libraryOf(files) {
  const templates = folderForTest();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(templates, name)), { recursive: true });
    if (text === DANGLING) symlinkSync("nowhere", path.join(templates, name));
    else writeFileSync(path.join(templates, name), text);
  }
  return templateLibrary({ templates, appFolders: [] });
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

test.each([
  ["pt-BR", ["pt_BR", "pt_PT", "en"], "pt-BR"],
  ["pt", ["pt_BR", "en"], "pt-BR"],
  ["pt-AO", ["pt_BR", "pt_PT", "en"], "pt-PT"],
  ["zh-TW", ["zh", "zh-Hant", "en"], "zh-Hant"],
  ["zh-HK", ["zh_CN", "zh_TW", "en"], "zh-TW"],
  ["zh-Hans", ["zh-TW", "zh-CN", "en"], "zh-CN"],
  ["zh-TW", ["zh", "en"], "zh"],
  ["es-MX", ["es", "es-419", "en"], "es-419"],
  ["de-AT", ["de-CH", "de", "en"], "de"],
  ["iw", ["he", "en"], "he"],
  ["fr", ["de", "en_US"], "en-US"],
  ["fr", ["de", "default"], "de"],
])("locale %s, among files named %j, finds %s", (locale, names, found) => {
  const library = libraryOf(Object.assign({}, ...names.map(note)));
  expect(renderTemplate(library, { template: "note", locale }).locale).toBe(found);
});

function htmlOf(source, data = {}, { locale = "en", timeZone = undefined } = {}) {
  const library = libraryOf({
    ...note(locale),
    [`note/${locale}.html.liquid`]: source,
    "partial.liquid": "{{ given }}",
    "base.liquid": "{% block main %}{{ a }}{% endblock %}",
  });
  return renderTemplate(library, { template: "note", data, locale, timeZone }).html;
}

const TEXT = "{% capture c %}{{ a }}{% endcapture %}";
const BOLD = "{% capture c %}<b>{{ a }}</b>{% endcapture %}";
const ONCE = "A &amp; &lt;B&gt;";

test.each([
  ["{{ a }}", ONCE],
  ["{{ a | escape }}", ONCE],
  ["{{ a | escape | escape }}", ONCE],
  ["{{ a | escape_once }}", ONCE],
  ["{{ a | escape | raw }}", ONCE],
  ["{{ a | escape | upcase | strip | raw }}", ONCE],
  ["{{ a | escape | append: a }}", ONCE + ONCE],
  ['{{ a | escape | append: "\'s" }}', `${ONCE}'s`],
  ["{{ a | escape | truncate: 3, '' }}", "A &amp;"],
  ["{% assign e = a | escape %}{% echo e %}{% liquid echo a %}{% cycle a %}{% echo '<' | raw %}", `${ONCE.repeat(3)}<`],
  ["{{ lines | newline_to_br }}", "&lt;1&gt;<br />\n2"],
  ["{{ lines | escape | newline_to_br | raw }}", "&lt;1&gt;<br />\n2"],
  ["{{ lines | escape | replace: '2', '<hr>' | raw }}", "&lt;1&gt;\n<hr>"],
  [`${TEXT}{{ c }}`, ONCE],
  [`${TEXT}{{ c | raw }}`, ONCE],
  [`${TEXT}{{ c | url_encode }}`, "A+%26+%3CB%3E"],
  [`${TEXT}{% capture d %}{{ c }}{% endcapture %}{% render "partial", given: d %}`, ONCE],
  [`${TEXT}{% if c != blank and c.size > 1 and c contains "A" %}{{ c | split: " " | join: " " }}{% endif %}`, ONCE],
  ["{% capture c %}{% endcapture %}{% if c == empty and c == '' %}{{ c | default: a }}{% endif %}", ONCE],
  ["{% capture c %}2{% endcapture %}{{ c | plus: 1 }} {{ c | money: 'USD' }}", "3 $2.00"],
  [`${BOLD}{{ c }}`, `<b>${ONCE}</b>`],
  [`${BOLD}{{ a | append: c | replace: "A", a }}`, `${ONCE} &amp; &lt;B&gt;<b>${ONCE} &amp; &lt;B&gt;</b>`],
  [`${BOLD}{{ c | strip_html }}`, ONCE],
  [`${BOLD}{{ list | join: c }}`, `&lt;<b>${ONCE}</b>&gt;`],
  ["{% capture c %}<b>{{ coded }}{% endcapture %}{{ c | url_decode }}", "&lt;b&gt;&lt;i&gt;"],
  ['{% layout "base" %}{% block main %}{{ block.super }}!{% endblock %}', `${ONCE}!`],
  ["{{ entity }} {{ entity | escape }}", "&amp;amp; &amp;amp;"],
])("%s escapes each value once", (source, html) => {
  const data = { a: "A & <B>", lines: "<1>\n2", list: ["<", ">"], coded: "%3Ci%3E", entity: "&amp;" };
  expect(htmlOf(source, data)).toBe(html);
});

test.each([
  ["2027-01-15T02:30:00Z", "America/Los_Angeles", "2027-01-14 18:30"],
  ["2027-07-15T04:30:00+02:00", "America/Los_Angeles", "2027-07-14 19:30"],
  [Date.UTC(2027, 0, 15, 2, 30) / 1000, "Asia/Kolkata", "2027-01-15 08:00"],
  ["2027-01-15T02:30:00Z", undefined, "2027-01-15 02:30"],
  ["2027-01-15", "America/Los_Angeles", "2027-01-15 00:00"],
  ["2027-01-15T02:30:00", "America/Los_Angeles", "2027-01-15 02:30"],
])("date shows %s in %s as %s, whatever the server's zone", (t, timeZone, shown) => {
  vi.stubEnv("TZ", "Asia/Tokyo");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(htmlOf('{{ t | date: "%Y-%m-%d %H:%M" }}', { t }, { timeZone })).toBe(shown);
});

test("money and the names of months follow the locale", () => {
  const source = '{{ 1234.5 | money: "EUR" }}; {{ "1234" | money: "JPY" }}; {{ "2027-03-01" | date: "%B" }}';
  expect(htmlOf(source)).toBe("€1,234.50; ¥1,234; March");
  expect(htmlOf(source, {}, { locale: "de" })).toBe("1.234,50\u00a0€; 1.234\u00a0¥; März");
  expect(() => htmlOf("{{ 1 | money }}")).toThrow("money needs a currency code");
  expect(() => htmlOf('{{ "1,5" | money: "EUR" }}')).toThrow("money needs a number");
});

test("where the text falls back to English, amounts keep the message's locale and months do not", () => {
  const text = '{{ 1234.5 | money: "EUR" }} {{ "2027-03-01" | date: "%B" }}';
  const library = libraryOf({ ...note("en"), "note/en.text.liquid": text });
  const textIn = (locale) => renderTemplate(library, { template: "note", locale }).text;
  expect(["de", undefined, "es-MX"].map(textIn)).toEqual([
    "1.234,50\u00a0€ March",
    "€1,234.50 March",
    "EUR\u00a01,234.50 March",
  ]);
});

test("a file that cannot be read breaks only the templates that use it", () => {
  const library = libraryOf({
    ...note("en"),
    "note/de.subject.liquid": DANGLING,
    "note/.#en.text.liquid": DANGLING,
    ".#layout.liquid": DANGLING,
    "footer.liquid": DANGLING,
    "folder.liquid/file": "",
    "signed/en.subject.liquid": "Signed",
    "signed/en.text.liquid": '{% render "footer" %}',
  });
  const render = (template, locale?) => () =>
    renderTemplate(library, { template, locale, data: { trackingNumber: 1, status: "Sent" } });
  expect([render("note")().text, render("shipment-status")().html]).toEqual(["Text", expect.stringContaining("<body")]);
  expect(render("note", "de")).toThrow("de.subject.liquid cannot be read (ENOENT)");
  expect(render("signed")).toThrow("footer.liquid cannot be read (ENOENT)");
});

test.each([
  ["{% for i in (1..n) %}{{ i }}{% endfor %}", 10_000_000],
  ["{% for i in (1..n) %}{% for j in (1..n) %}{% endfor %}{% endfor %}", 900],
  ["{% assign s = 'x' %}{% for i in (1..n) %}{% assign s = s | append: s %}{% endfor %}", 40],
  [
    "{% capture s %}x{% endcapture %}{% for i in (1..n) %}{% capture s %}{{ s }}{{ s }}{% endcapture %}{% endfor %}",
    40,
  ],
  [`{% for i in (1..n) %}${"x".repeat(5000)}{% endfor %}`, 5000],
])("a small number in the data cannot drive much work (%#)", (source, n) => {
  expect(() => htmlOf(source, { n })).toThrow("was stopped: a loop runs too often, or the result is too large");
  expect(() => htmlOf(source, { n: 3 })).not.toThrow();
});

test("a long order renders", () => {
  const items = Array.from({ length: 5000 }, (_, index) => ({ name: `Item ${index}`, count: 2, price: 9.5 }));
  const line =
    "<tr><td>{{ i.name }}</td><td>{{ i.count }}</td><td>{{ i.price | times: i.count }}</td>{% if i.count > 1 %}<td>each {{ i.price }}</td>{% endif %}</tr>";
  expect(htmlOf(`{% for i in items %}${line}{% endfor %}`, { items })).toContain("Item 4999");
});

const printing = (part, source, data) => () =>
  renderTemplate(libraryOf({ ...note("en"), [`note/en.${part}.liquid`]: source }), { template: "note", data });

test.each([
  ["subject", "{{ order }}", "data.order"],
  ["text", "{{ order.items }}", "data.order.items[0]"],
  ["html", "{{ order | upcase }}", "data.order"],
  ["html", "{{ order | raw }}", "data.order"],
  ["html", '{% echo "a" | append: order | url_encode %}', "data.order"],
  ["html", '{% capture all %}{{ order.items | join: ", " }}{% endcapture %}{{ all }}', "data.order.items[0]"],
  ["text", '{{ order.items | group_by: "sku" }}', "template"],
])("a %s part with %s is refused, since it would print an object", (part, source, field) => {
  expect(printing(part, source, { order: { items: [{ sku: "A" }] } })).toThrow(
    expect.objectContaining({
      code: "invalid_template",
      message: expect.stringContaining("object"),
      details: { field },
    }),
  );
});

test("objects can be tested, sorted, looped over and written as JSON, and any text stays text", () => {
  const source = `{% if order and order != empty %}{{ order.items | sort | uniq | sort: "sku" | map: "sku" | join: "," }}{% endif %}
    {%- for pair in order.note %} {{ pair[0] }}={{ pair[1] }}{% endfor %} {{ order.items[0] | json }}`;
  const order = { items: [{ sku: "B" }, { sku: "A" }], note: { toString: "[object Object]" } };
  expect(printing("text", source, { order })().text).toBe('A,B toString=[object Object] {"sku":"B"}');
});
