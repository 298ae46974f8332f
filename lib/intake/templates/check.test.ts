import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { readEnvironment } from "@/lib/settings/environment";
import { resolveSettings, settingsOf } from "@/lib/settings/settings";
import { folderForTest } from "@/test/support/processes";
import { checkTemplates } from "./check";

const SOUND = {
  "en.subject.liquid": "Hello {{ name }}",
  "en.html.liquid": '<a href="{{ link }}">Confirm</a>',
  "en.text.liquid": "{{ link }}",
  "sample.json": '\uFEFF{"name": "Ann", "link": "https://app.example.com/fixed"}',
};

function check(name, files) {
  const templates = folderForTest();
  mkdirSync(path.join(templates, name));
  for (const [file, text] of Object.entries(files))
    if (text !== null) writeFileSync(path.join(templates, name, file), text);
  return checkTemplates(resolveSettings({ templates, verification: { linkLifetime: "2h" } }, readEnvironment({})), 0);
}

test("the built-in templates and a sound one of the user's pass, each rendered in every locale", () => {
  const checked = check("verification-invite", SOUND);
  expect(checked.flatMap(({ problems }) => problems)).toEqual([]);
  expect(checked.find(({ name }) => name === "verification").variants.map(({ locale }) => locale)).toEqual([
    "de",
    "en",
  ]);
  expect(checked.at(-1)).toMatchObject({ linkLifetimeSeconds: 7200, variants: [{ sample: { subject: "Hello Ann" } }] });
});

test.each(["shop", "apps/shop", "verification"])("an app's folder at templates/%s is no template", (place) => {
  const templates = folderForTest();
  const own = path.join(templates, place);
  mkdirSync(path.join(own, "welcome"), { recursive: true });
  for (const [file, text] of Object.entries(SOUND)) writeFileSync(path.join(own, "welcome", file), text);
  const settings = resolveSettings({ templates, apps: { shop: { templates: own } } }, readEnvironment({}));

  const [top, shop] = ["default", "shop"].map((app) => checkTemplates(settingsOf(settings, app), 0));
  expect([...top, ...shop].flatMap(({ problems }) => problems)).toEqual([]);
  expect(shop.map(({ name }) => name)).toEqual([...top.map(({ name }) => name), "welcome"]);
});

test.each([
  ["verification", { "en.text.liquid": null }, "en.text.liquid is missing"],
  ["verification", { "en.text.liquid": "Confirm, please" }, "en.text.liquid does not show {{ link }}"],
  [
    "verification",
    { "en.html.liquid": '<a href="https://app.example.com/fixed">Confirm</a>' },
    "en.html.liquid has no <a href",
  ],
  [
    "verification",
    { "de.subject.liquid": "{{ nmae }}", "de.text.liquid": "{{ link }}" },
    "data.nmae is required by template verification/de.subject.liquid",
  ],
  ["receipt", { "en.html.liquid": '<a href="">Open</a>' }, "has a link that is empty"],
  [
    "verification-code",
    {
      "sample.json": '{"name": "Ann", "code": "042917"}',
      "en.html.liquid": "{{ code }}",
      "en.text.liquid": "Enter it",
    },
    "en.text.liquid does not show {{ code }}",
  ],
  ["receipt", { "en.subject.liquid": null }, "needs a subject"],
  ["receipt", { "en.text.liquid": "{% if %}" }, "cannot be rendered"],
  [
    "receipt",
    { "en.html.liquid": '{% layout "layout" %}{% block body %}Hello{% endblock %}' },
    "en.html.liquid shows nothing",
  ],
  ["receipt", { "en.html.liquid": " " }, "en.html.liquid shows nothing"],
  [
    "receipt",
    { "en.text.liquid": Buffer.from("Grüße", "latin1") },
    "en.text.liquid, or a file that it uses, is not UTF-8",
  ],
  ["receipt", { "en.text.liquid": Buffer.from("\ufeffHello", "utf16le") }, "en.text.liquid is not UTF-8"],
  ["receipt", { "sample.json": "[1]" }, "sample.json must be one JSON object"],
])("%s with %j fails", (name, files, problem) => {
  expect(check(name, { ...SOUND, ...files }).flatMap(({ problems }) => problems)[0]).toContain(problem);
});
