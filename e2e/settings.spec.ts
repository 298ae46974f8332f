import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { dnsServer } from "../test/support/dns-server";
import { checkLooks } from "./support/looks";
import { createDatabase } from "./support/product";
import { expect, goTo, refresh, signIn, test } from "./support/test";

function edit({ folder }, change) {
  const file = path.join(folder, "sendledger.yaml");
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), ...change }));
}

test("an admin sees what the files would change, applies it, and sees which process refused", async ({
  page,
  launch,
  consoleErrors,
}) => {
  const options = {
    env: { DATABASE_URL: await createDatabase() },
    settings: { providers: { main: { type: "sandbox" } }, streams: { digest: {} } },
  };
  const [one, two] = [await launch(options), await launch(options)];
  await one.post("/streams/digest/pause");
  await one.notify(["ann@example.com"], { stream: "digest", subject: "News", text: "News." });
  await signIn(page, one, "/settings");
  await expect(page.getByText("There is nothing to apply.")).toBeVisible();

  edit(one, { streams: { offers: {}, shipment: { retry: { cap: "16s" } } } });
  edit(two, { streams: { offers: { priorty: 9 } } });
  await refresh(page);
  await expect(page.getByRole("listitem").filter({ hasText: /streams.shipment.retry.cap5m → 16s/ })).toBeVisible();
  await expect(page.getByText("Removing streams.digest strands 1 waiting mail")).toBeVisible();
  await checkLooks(page);

  await page.getByRole("button", { name: "Apply" }).click();
  await expect(page.getByText("Applied 3 changes.")).toBeVisible();
  await expect(page.getByRole("row", { name: /has no key "priorty".*Refused its files/ })).toBeVisible();
  await expect(page.getByText("The processes do not all run the same settings.")).toBeVisible();
  await checkLooks(page);

  edit(one, { from: "nobody" });
  await refresh(page);
  await expect(page.getByText("The files are wrong, and cannot be applied.")).toBeVisible();
  await goTo(page, "Audit log");
  await expect(page.getByRole("row", { name: /Reloaded the settings.*retry.cap: 5m → 16s/ })).toBeVisible();
  expect(consoleErrors.splice(0).filter((line) => !line.includes("422"))).toEqual([]);
});

test("on call sees a record go from a sender's domain, with its fix, and checks again", async ({ page, launch }) => {
  const records = { "shop.test": "v=spf1 -all", "_dmarc.shop.test": "v=DMARC1; p=reject", "blog.test": "v=spf1 -all" };
  const dns = await dnsServer(records);
  const settings = {
    from: "hi@shop.test",
    apps: { blog: { from: "hi@blog.test" } },
    doctor: { dnsServers: [dns.address] },
  };
  const product = await launch({ settings });
  await product.notify(["ann@example.com", "bob@example.com", "invalid@example.com"]);
  await expect
    .poll(async () => (await product.get("/senders")).items)
    .toMatchObject([{ sent: 3, checkedAt: expect.any(String) }, { checkedAt: expect.any(String) }]);
  await signIn(page, product, "/senders");
  const shop = page.getByRole("region", { name: "shop.test" });
  await expect(shop.getByText("2 warnings")).toBeVisible();

  delete records["_dmarc.shop.test"];
  await page.getByRole("button", { name: "Check now" }).click();
  await expect(shop.getByRole("row", { name: /Problem.*no valid DMARC.*Publish one TXT record/ })).toBeVisible();
  await checkLooks(page);
  await dns.close();
});
