import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { DAY } from "@/lib/base/clock";
import { templateLibrary } from "@/lib/intake/templates/library";
import { checkPageWords, pageWords, wordingFor } from "@/lib/intake/templates/page-words";
import { RECIPIENT } from "@/lib/ledger/actor";
import { asApp } from "@/test/support/apps";
import { folderForTest } from "@/test/support/processes";
import { worldForTest } from "@/test/support/world";
import { changeSubscription, showSubscription } from "./unsubscribe";
import { actOnLink, showLink } from "./verify";

function folderWith(files) {
  const folder = folderForTest();
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    writeFileSync(path.join(folder, file), text);
  }
  return folder;
}

async function twoBrands() {
  const world = await worldForTest({
    fakes: { main: { type: "sandbox" } },
    settings: {
      brand: { name: "Example" },
      streams: { shipment: { unsubscribe: true, label: "Deliveries" } },
      templates: folderWith({
        "pages.fr.yaml": 'confirm: { title: "Confirmez <b>{address}</b>" }',
        "pages.de.yaml": "confirm: { button: Los }\nlabels: { shipment: Lieferungen }",
        "brief/de.subject.liquid": "Hallo",
        "brief/de.text.liquid": "Hallo {% if link %}{{ link }}{% endif %}",
      }),
      apps: {
        shop: {
          brand: { name: "Shop & Co", logoUrl: "https://shop.example/logo.png", color: "#0b5cad" },
          templates: folderWith({ "pages.de.yaml": "confirm:\n  title: Fast geschafft" }),
        },
      },
    },
  });
  const visit = async (answer, token, { action = "", headers = {}, ctx = {} } = {}) => {
    const request = new Request(`http://ledger.test/?action=${action}`, { headers });
    const response = await answer({ ...world.ctx, actor: RECIPIENT, ...ctx }, token, request);
    return `${response.status} ${response.headers.get("content-security-policy")} ${await response.text()}`;
  };
  return { world, shop: await asApp(world, "shop"), visit };
}

function expectAll(page, ...parts) {
  for (const part of parts) expect(page).toContain(part);
}

test("a verification's pages have its app's brand and words, in its locale", async () => {
  const { world, shop, visit } = await twoBrands();
  await shop.post("/verifications", { accountId: "1", email: "shop@example.com", locale: "de-AT" });
  for (const locale of ["de", "fr-CA", "ja"]) await world.verify(`${locale}@example.com`, { locale });
  await world.verify("brief@example.com", { template: "brief" });
  await world.drain();
  const open = (who, answer = showLink, options = {}) =>
    visit(answer, world.tokenSentTo(`${who}@example.com`), options);

  const logo = '<img src="https://shop.example/logo.png" alt="Shop &amp; Co">';
  expectAll(await open("shop"), 'lang="de"', "Fast geschafft", ">Los<", logo, "#0b5cad", "img-src data: https:;");
  expectAll(await open("de"), "Bestätigen Sie Ihre", ">Los<", "<header>Example</header>", "img-src data:;");
  expectAll(await open("fr-CA"), 'lang="fr"', "Confirmez &lt;b&gt;f", "Confirm address");
  expectAll(await open("ja", showLink, { headers: { "accept-language": "de" } }), 'lang="en"', "Confirm your");
  expectAll(await open("brief"), 'lang="de"');
  expectAll(await open("de", actOnLink), "Ihre Adresse ist bestätigt");

  world.clock.advance(2 * DAY);
  expectAll(await open("shop"), "410 ", "Dieser Link ist abgelaufen", logo);
  expectAll(await open("shop", actOnLink, { action: "resend" }), "Ein neuer Link ist unterwegs", logo);
  const stranger = await visit(showLink, "slv_cut", { headers: { "accept-language": "de-DE,en;q=0.5" } });
  expectAll(stranger, "404 ", "Dieser Link ist ungültig", "<header>Example</header>");
});

test("an unsubscribe page follows its mail, also when it fails, and a link with no locale is English", async () => {
  const { world, shop, visit } = await twoBrands();
  await shop.send("ann@example.com", { locale: "de" });
  await world.drain();
  const [, token] = /unsubscribe\/(.+)>/.exec(world.fake.mailbox[0].headers["List-Unsubscribe"]);
  expectAll(await visit(showSubscription, token), "keine E-Mails zum Thema „Lieferungen“ mehr", "Shop &amp; Co");
  expectAll(await visit(changeSubscription, token), "Sie haben diese E-Mails abbestellt");
  expectAll(await visit(changeSubscription, token, { action: "resubscribe" }), "erhält ab jetzt wieder");
  const broken = { db: { $count: () => Promise.reject(new Error("down")) } };
  expectAll(await visit(showSubscription, token, { ctx: broken }), "503 ", "ein Fehler aufgetreten", "Shop &amp; Co");

  const released = world.ctx.vault.seal(["unsubscribe", "bob@example.com", "shipment"]).toString("base64url");
  expectAll(await visit(changeSubscription, released), "no more “Deliveries” emails", "<header>Example</header>");
});

test("the built-in languages are whole, and a regional file need only say what differs", () => {
  const library = templateLibrary({
    templates: folderWith({ "pages.de_CH.yml": "\uFEFFconfirm:\r\n  button: No\r\n  title:\r\n" }),
    appFolders: [],
  });
  expect(checkPageWords(library)).toEqual({ locales: ["de", "en", "de-CH"], problems: [] });
  const { say } = wordingFor(pageWords(library), "de-CH");
  expect([say("confirm.button"), say("confirm.title")]).toEqual(["No", "Bestätigen Sie Ihre E-Mail-Adresse"]);
});

test.each([
  ["de", "confirm:\n  titel: Hallo", 'has no use for confirm.titel. Did you mean "confirm.title"?'],
  ["de", 'confirm:\n  title: "{adress}"', "has {adress} in confirm.title"],
  ["de", "confirm:\n  title: {address}", "needs a text in quotes for confirm.title"],
  ["de", "confirm:\n  title: {address} ist neu", "is not YAML"],
  ["de", "Hallo", "must hold keys and their texts"],
  ["de", Buffer.from("confirm:\n  title: Grüße", "latin1"), "is not UTF-8"],
  ["de", Buffer.from("\uFEFFconfirm:\n  title: Hallo", "utf16le"), "is not UTF-8"],
  ["german", "confirm:\n  title: Hallo", "must be named for a language tag"],
  ["fr", "confirm:\n  title: Salut", "lacks these, which show in English: confirm.text,"],
])("pages.%s.yaml with %j fails the check, and the page keeps its words", (locale, text, problem) => {
  const library = templateLibrary({ templates: folderWith({ [`pages.${locale}.yaml`]: text }), appFolders: [] });
  expect(checkPageWords(library).problems).toEqual([expect.stringContaining(problem)]);
  expect(wordingFor(pageWords(library), "de").say("confirm.title")).toBe("Bestätigen Sie Ihre E-Mail-Adresse");
});
