import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { dnsForTest } from "@/test/support/dns";
import { checkDomain } from "./dns";

function dkimRecord(modulusLength) {
  const { publicKey } = generateKeyPairSync("rsa", { modulusLength });
  return `v=DKIM1; k=rsa; p=${publicKey.export({ format: "der", type: "spki" }).toString("base64")}`;
}

/** An SPF record that includes one, which includes the next, and so on. */
const nested = (depth) =>
  Object.fromEntries(
    Array.from({ length: depth + 1 }, (_, level) => [
      level === 0 ? "mail.shop.test" : `spf${level}.test`,
      `v=spf1 ${level < depth ? `include:spf${level + 1}.test` : "ip4:198.51.100.0/24"} -all`,
    ]),
  );

const KEY = "s1._domainkey.mail.shop.test";
const SOUND = { ...nested(10), [KEY]: dkimRecord(1024), "_dmarc.shop.test": "v=DMARC1; p=reject; sp=quarantine" };

const check = async (records, dkimSelectors = []) =>
  checkDomain("mail.shop.test", { dnsServers: [await dnsForTest(records)], dkimSelectors });

test("a sound domain passes with all ten lookups, and under its parent's DMARC record", async () => {
  expect(await check(SOUND)).toMatchObject([
    { check: "spf", level: "ok", summary: expect.stringContaining("10 of the 10") },
    { check: "dkim", level: "ok" },
    { check: "dmarc", level: "ok", summary: "The DMARC policy is quarantine." },
  ]);
});

test.for([
  ["spf problem", /more than 10 DNS lookups/, nested(11)],
  ["spf problem", /multiple SPF records/, { "mail.shop.test": ["v=spf1 -all", "v=spf1 ~all"] }],
  ["spf problem", /no SPF records found for gone.test/, { "mail.shop.test": "v=spf1 include:gone.test -all" }],
  ["spf problem", /lets anyone send/, { "mail.shop.test": "v=spf1 +all" }],
  ["spf warning", /no SPF record/, { "mail.shop.test": undefined }],
  ["dkim warning", /common selectors/, { [KEY]: undefined }],
  ["dkim problem", /No DKIM key is published under "own"/, {}, ["s1", "own"]],
  ["dkim problem", /too short/, { [KEY]: dkimRecord(512) }, ["s1"]],
  ["dkim problem", /Missing key/, { [KEY]: "v=DKIM1; p=" }, ["s1"]],
  ["dmarc problem", /no valid DMARC/, { "_dmarc.shop.test": undefined }],
  ["dmarc problem", /no valid DMARC/, { "_dmarc.shop.test": "v=DMARC1; p=rejct" }],
])("finds a %s: %s", async ([finding, summary, changes, selectors]) => {
  const [name, level] = finding.split(" ");
  const faults = (await check({ ...SOUND, ...changes }, selectors)).filter((found) => found.level !== "ok");
  expect(faults).toEqual([{ check: name, level, summary: expect.stringMatching(summary), fix: expect.any(String) }]);
});

test("a DNS server that will not answer is not taken for missing records", async () => {
  expect(await check(null)).toMatchObject(
    Array(3).fill({ level: "warning", summary: expect.stringContaining("could not be asked") }),
  );
});
