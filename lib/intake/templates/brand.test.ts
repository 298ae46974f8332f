import { expect, test } from "vitest";
import { brandOf } from "./brand";
import { templateLibrary } from "./library";
import { renderTemplate } from "./render";

const LINK = "https://app.example.com/go?token=a&next=b";
const DATA = { link: LINK, code: "042917", linkExpiresAt: "2027-01-15T02:30:00Z" };
const render = (template, brand, { locale = "en", data = {} } = {}) =>
  renderTemplate(templateLibrary({ templates: "none", appFolders: [] }), {
    template,
    locale,
    data: { ...DATA, ...data },
    brand: brandOf({ brand }),
  });

test.each([
  ["verification", LINK],
  ["password-reset", LINK],
  ["magic-link", LINK],
  ["sign-in-code", "042917"],
  ["verification-code", "042917"],
])("%s shows its secret and the brand, in English and German", (template, secret) => {
  for (const locale of ["en", "de"]) {
    const mail = render(template, { name: "Tom & <Co>", color: "#0b5cad" }, { locale });
    expect(mail.locale).toBe(locale);
    expect(mail.text).toContain(`\n${secret}\n`);
    expect(mail.subject).not.toContain(secret);
    for (const shown of [secret.replace("&", "&amp;"), "Tom &amp; &lt;Co&gt;", "#0b5cad"])
      expect(mail.html).toContain(shown);
    expect(render(template, {}, { locale }).text).not.toMatch(/ {2}| \.|\n{3}/);
  }
});

test("a logo stands for the name, and a button's text suits its colour", () => {
  const { html } = render("magic-link", { name: "Shop", logoUrl: "https://shop.example/logo.png", color: "#fd0" });
  expect(html).toContain('<img src="https://shop.example/logo.png" alt="Shop"');
  expect(html).toContain("background:#fd0;color:#000000");
  expect(render("magic-link", { logoUrl: "https://shop.example/logo.png" }).html).toContain('alt=""');
});

test("with no brand a mail has no header and a black button, whatever its data calls a brand", () => {
  const { html } = render("verification", {}, { data: { brand: { name: "Acme", color: "red" } } });
  expect(html).toContain('style="max-width:520px">\n<tr><td style="padding:32px;');
  expect(html).toContain("background:#18181b;color:#ffffff");
  expect(html).toContain("Confirm address</a></p>");
});
