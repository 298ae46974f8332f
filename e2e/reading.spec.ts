import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { checkLooks } from "./support/looks";
import { expect, goTo, signIn, test } from "./support/test";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const SANDBOX = { providers: { main: { type: "sandbox" } }, streams: { shipment: { readable: true }, resets: null } };

/** Stands for the world outside, and notes even a connection that asks for nothing. */
async function startOutside() {
  const seen = { connections: 0, requests: [] };
  const server = createServer(({ url, headers }, response) => {
    seen.requests.push([url, headers.referer, headers.cookie].filter(Boolean).join(" "));
    response.setHeader("content-type", "image/png").end(Buffer.from(PIXEL, "base64"));
  });
  server.on("connection", () => seen.connections++);
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { seen, url: `http://127.0.0.1:${server.address().port}` };
}

function hostileMail(outside: string, ours: string) {
  const script = `<script>fetch("${outside}/script"); top.document.title = "It ran"</script>`;
  const file = (filename, contentType, text) => ({ filename, contentType, content: btoa(text) });
  return {
    subject: `<img src="${outside}/subject"> Parcel 1Z999`,
    html: `<head><base href="${outside}/"><meta http-equiv="refresh" content="0;url=${outside}/refresh">
      <link rel="preconnect" href="${outside}"><link rel="stylesheet" href="${outside}/sheet">
      <style>@import "${outside}/import"; @font-face { font-family: f; src: url(${outside}/font) }
        h1 { color: rgb(1, 2, 3); font-family: f } div { background: url(${outside}/background) }</style></head>
      <body onload="fetch('${outside}/onload')">${script}<h1>Parcel 1Z999</h1><div>On its way</div>
      <img alt="Logo" src="cid:logo"><img src="${outside}/pixel" onerror="fetch('${outside}/onerror')">
      <img src="${ours}/api/v1/messages/export"><iframe src="${outside}/frame"></iframe>
      <object data="${outside}/object"></object><video src="${outside}/video" autoplay></video>
      <svg><style><link rel="preconnect" href="${outside}"></style></svg>
      <noscript><p title="</noscript><link rel=preconnect href=${outside}>"></p></noscript>
      <form action="${outside}/form"><input type="password"><button>Sign in</button></form>
      <a href="javascript:fetch('${outside}/link')">Script</a> <a href="/users" target="_top">Ours</a></body>`,
    text: script,
    attachments: [
      file("page.html", "text/html", script),
      file('März "1".svg', "image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg">${script}</svg>`),
      { filename: "logo.png", content: PIXEL, contentId: "logo" },
    ],
  };
}

for (const where of ["a message's page", "the sandbox inbox"]) {
  test(`hostile mail runs nothing on ${where}, and loads only images, only when asked`, async ({
    page,
    launch,
    consoleErrors,
  }) => {
    const [product, outside] = [await launch({ settings: SANDBOX }), await startOutside()];
    const mail = hostileMail(outside.url, product.url);
    const [{ id }] = await product.notify(["ann@example.com"], mail);
    await expect.poll(product.states).toEqual({ delivered: 1 });
    await signIn(page, product, "/messages");
    await expect(page.getByRole("cell", { name: mail.subject })).toBeVisible();
    await page.goto(`${product.url}/messages/${id}`);
    if (where === "the sandbox inbox") {
      await page.getByRole("link", { name: "Open in the sandbox inbox" }).click();
      await expect(page.getByRole("heading", { name: "To ann@example.com" })).toBeVisible();
    }

    const frame = page.frameLocator("iframe");
    await expect(frame.getByRole("heading")).toHaveCSS("color", "rgb(1, 2, 3)");
    await expect(frame.getByAltText("Logo")).toHaveJSProperty("naturalWidth", 1);
    await expect(frame.locator("a[href], input, script, link")).toHaveCount(0);
    await checkLooks(page);
    for (const { filename, content } of mail.attachments.slice(0, 2)) {
      // By its address, without the link's `download`.
      const href = await page.getByRole("link", { name: filename }).getAttribute("href");
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        page.evaluate((url) => location.assign(url), href),
      ]);
      expect([download.suggestedFilename(), readFileSync(await download.path(), "base64")]).toEqual([
        filename.replaceAll('"', "_"),
        content,
      ]);
    }
    const alone = await page.context().newPage();
    await alone.goto(product.url + (await page.locator("iframe").getAttribute("src")));
    expect(await alone.evaluate(() => window.origin)).toBe("null");
    await alone.close();
    await page.getByRole("button", { name: "Text" }).click();
    await expect(page.getByText(mail.text)).toBeVisible();
    expect(outside.seen).toEqual({ connections: 0, requests: [] });

    await page.getByRole("button", { name: "HTML" }).click();
    const exported = page.waitForEvent(
      "requestfailed",
      (request) => request.url().endsWith("/export") && request.failure().errorText !== "csp",
    );
    await page.getByRole("button", { name: "Load images" }).click();
    await expect.poll(() => outside.seen.requests.toSorted()).toEqual(["/background", "/pixel"]);
    await exported;
    expect((await product.get("/audit?action=message.export")).items).toEqual([]);
    expect(await page.title()).not.toBe("It ran");
    expect(consoleErrors.splice(0).filter((line) => !/Content Security Policy|sandboxed|401/.test(line))).toEqual([]);
  });
}

test("other mail shows its outline, and the inbox is filtered and emptied", async ({ page, launch }) => {
  const product = await launch({ settings: SANDBOX });
  const attachments = [{ filename: "Invoice.pdf", content: btoa("%PDF-1") }];
  const [{ id }] = await product.notify(["ann@example.com", "bob@example.com"], {
    stream: "resets",
    subject: "Your code",
    text: "xKqmBvTr",
    attachments,
  });
  await expect.poll(product.states).toEqual({ delivered: 2 });
  await signIn(page, product, `/messages/${id}`);
  const preview = page.getByRole("region", { name: "Preview" });
  await expect(preview).toContainText("application/pdf · 6 B");
  await expect(preview).toContainText("streams.resets.readable: true");
  expect(await page.content()).not.toMatch(/Your code|xKqmBvTr|Invoice/);

  await goTo(page, "Sandbox inbox");
  const mails = page.getByRole("list", { name: "Inbox" }).getByRole("button");
  await page.getByLabel("Filter by recipient").fill("ann@example.com");
  await page.keyboard.press("Enter");
  await expect(mails).toHaveText([/ann@/]);
  await page.getByRole("button", { name: "Remove these" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(page.getByText("No mail to this address")).toBeVisible();
  await page.getByLabel("Filter by recipient").clear();
  await expect(mails).toHaveText([/bob@/]);
});

test("a report's number opens its messages, and both can be saved", async ({ page, launch }) => {
  const product = await launch();
  await product.notify(["ann@example.com", "bob@example.com", "cy@example.com", "invalid@example.com"]);
  await product.notify(["di@example.com"], {
    template: "shipment-status",
    data: { trackingNumber: "SL-1", status: "in_transit" },
  });
  await expect.poll(product.states).toEqual({ delivered: 4, undeliverable: 1 });
  const saved = async (name) => {
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name }).click()]);
    return readFileSync(await download.path(), "utf8");
  };
  await signIn(page, product, "/reports");
  await expect(page.getByRole("region", { name: "Delivered" })).toContainText("80%");
  await page.getByLabel("Time zone").selectOption("Pacific/Chatham");
  await page.getByLabel("Group by").selectOption("template");
  const row = page.getByRole("row", { name: /No template/ });
  await expect(row).toBeVisible();
  expect(await saved("CSV")).toContain("\nshipment-status,1,1,1,0,");
  await row.getByRole("link", { name: "3 · 75%" }).click();
  await expect(page.getByText("3 emails")).toBeVisible();
  expect((await saved("Export these")).match(/\w+(?=@example.com,,)/g)).toEqual(["cy", "bob", "ann"]);
});
